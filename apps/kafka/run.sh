# Runs a broker in KRaft mode, produces to it and consumes from it, and reads its counters through JMX.
# platform
. "$APP/../platform.sh"
set -- $PORTS
broker=127.0.0.1:$1 controller=127.0.0.1:$2 jmx=$3

cat >server.properties <<END
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@$controller
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://$broker,CONTROLLER://$controller
advertised.listeners=PLAINTEXT://$broker
log.dirs=data
offsets.topic.replication.factor=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
END

# The flags of kafka-run-class.sh and kafka-server-start.sh.
tuning="-server -XX:+UseG1GC -XX:MaxGCPauseMillis=20 -XX:InitiatingHeapOccupancyPercent=35
    -XX:+ExplicitGCInvokesConcurrent -XX:MaxInlineLevel=15 -Djava.awt.headless=true"
java -Xmx256M $tuning kafka.tools.StorageTool format --cluster-id QnJvbW8gcnVucyBLYWZrYQ --config server.properties >format.log 2>&1
serve broker java -Xmx1G -Xms1G $tuning '-Xlog:gc*:file=kafkaServer-gc.log:time,tags:filecount=10,filesize=100M' \
    -Dcom.sun.management.jmxremote=true -Dcom.sun.management.jmxremote.authenticate=false \
    -Dcom.sun.management.jmxremote.ssl=false -Dcom.sun.management.jmxremote.port=$jmx \
    -Dcom.sun.management.jmxremote.rmi.port=$jmx \
    -Dcom.sun.management.jmxremote.host=127.0.0.1 -Djava.rmi.server.hostname=127.0.0.1 \
    kafka.Kafka server.properties
await 'Kafka Server started'

java -Xmx256M $tuning -Dorg.slf4j.simpleLogger.defaultLogLevel=warn Orders $broker $jmx
stop
grep -o 'BrokerServer id=1] shut down completed' broker.log
