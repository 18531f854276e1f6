(require '[clojure.pprint :refer [pprint]] '[clojure.string :as string])

(defprotocol Shape (area [shape]))
(defrecord Square [side] Shape (area [_] (* side side)))
(extend-type Number Shape (area [_] 0))
(println (map area [(->Square 3/2) (->Square 10N) 7]))

(defmulti describe class)
(defmethod describe String [text] (string/reverse text))
(defmethod describe :default [value] (pr-str value))
(println (map describe ["stressed" {:a [1 2]} 1.5]))

(defmacro attempt [& body] `(try ~@body (catch ArithmeticException e# (.getMessage e#))))
(println (attempt (* Long/MAX_VALUE 2)) (eval '(reduce + (range 1000))))

(def accounts (vec (repeatedly 8 #(ref 1000))))
(defn transfer [n] (dosync (alter (accounts (mod n 8)) - n) (alter (accounts (mod (* n n) 7)) + n)))
(run! deref (mapv (fn [worker] (future (run! transfer (range worker 8000 4)))) (range 4)))
(println (map deref accounts))

(defn prime? [n] (not-any? #(zero? (rem n %)) (take-while #(<= (* % %) n) (iterate inc 2))))
(pprint (into (sorted-map) (frequencies (eduction (filter prime?) (map #(mod % 30)) (range 7 60000)))))
(println (sort (proxy [java.util.Comparator] [] (compare [a b] (- (count a) (count b)))) ["ccc" "a" "bb"]))
(shutdown-agents)
