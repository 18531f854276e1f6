import collections, difflib, hashlib, heapq, itertools, json, re
from fractions import Fraction
from java.lang import Thread
from java.util import ArrayList, Collections, Comparator


def primes():
    sieve = {}
    for n in itertools.count(2):
        factors = sieve.pop(n, None)
        if not factors:
            yield n
            sieve[n * n] = [n]
        for factor in factors or []:
            sieve.setdefault(n + factor, []).append(factor)


class ByLength(Comparator):
    def compare(self, left, right):
        return len(left) - len(right)


class Summer(Thread):
    def run(self):
        self.total = sum(Fraction(1, n) for n in range(1, 60))


found = list(itertools.islice(primes(), 8000))
gaps = collections.Counter(b - a for a, b in zip(found, found[1:]))
print json.dumps(heapq.nlargest(5, gaps.items(), key=lambda pair: pair[1]))
print hashlib.sha1(re.sub(r'(\d)\1', '#', str(found))).hexdigest()
print list(difflib.ndiff(['one', 'two', 'three'], ['one', 'too', 'three', 'four']))

words = ArrayList(['three', 'to', 'four'])
Collections.sort(words, ByLength())
summer = Summer()
summer.start()
summer.join()
print words, summer.total
