# Runs a standalone master and two workers, and submits an SQL job that shuffles between their executors.
# platform
# up to JDK 21
. "$APP/../platform.sh"
set -- $PORTS
master=spark://127.0.0.1:$1

mkdir conf tmp
ln -s "$BUILT/lib" jars
# Spark's launcher looks for this file to know a distribution.
touch RELEASE
export SPARK_HOME="$PWD" SPARK_SCALA_VERSION=2.13 SPARK_LOCAL_DIRS="$PWD/tmp"
export SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=127.0.0.1
export SPARK_MASTER_OPTS=-Dspark.master.rest.enabled=false
unset CLASSPATH

# As bin/spark-class does, it has Spark's launcher make the command line, which follows a line with a zero byte.
spark_class() {
    command=$(java -Xmx128m -cp 'jars/*' org.apache.spark.launcher.Main "$@" | tr '\0' '\n' | sed /^$/d)
    IFS='
'
    set -f
    exec $command
}

serve master spark_class org.apache.spark.deploy.master.Master --host 127.0.0.1 --port $1 --webui-port $2
await 'New state: ALIVE'
for worker in 1 2; do
    shift 2
    serve worker$worker spark_class org.apache.spark.deploy.worker.Worker --host 127.0.0.1 --port $1 --webui-port $2 \
        --cores 1 --memory 1g --work-dir "$PWD/work$worker" $master
    await 'Successfully registered with master'
done

(spark_class org.apache.spark.deploy.SparkSubmit --master $master --class Sales \
    --conf spark.ui.enabled=false --conf spark.driver.host=127.0.0.1 \
    --conf spark.scheduler.minRegisteredResourcesRatio=1 --conf spark.cores.max=2 \
    --conf spark.scheduler.maxRegisteredResourcesWaitingTime=10m \
    "$BUILT/spark-0.jar" 2>driver.log) || { tail -n 40 driver.log >&2; exit 1; }
stop
