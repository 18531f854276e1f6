# Runs a node, writes rows, has nodetool flush and compact them, and reads them back.
# platform
# up to JDK 17
. "$APP/../platform.sh"
set -- $PORTS
storage=$1 native=$2 jmx=$3

cat >cassandra.yaml <<END
cluster_name: Loopback
num_tokens: 16
partitioner: org.apache.cassandra.dht.Murmur3Partitioner
commitlog_sync: periodic
commitlog_sync_period: 10000ms
endpoint_snitch: SimpleSnitch
seed_provider:
  - class_name: org.apache.cassandra.locator.SimpleSeedProvider
    parameters: [{seeds: "127.0.0.1:$storage"}]
listen_address: 127.0.0.1
rpc_address: 127.0.0.1
storage_port: $storage
native_transport_port: $native
# For a busy machine.
read_request_timeout: 60s
range_request_timeout: 60s
write_request_timeout: 60s
request_timeout: 60s
native_transport_timeout: 60s
END
# In place of the distribution's hints for the compiler.
cat >hotspot_compiler <<'END'
dontinline org.apache.cassandra.db.Columns$Serializer::deserializeLargeSubset (Lorg/apache/cassandra/io/util/DataInputPlus;Lorg/apache/cassandra/db/Columns;I)Lorg/apache/cassandra/db/Columns;
inline org.apache.cassandra.utils.AsymmetricOrdering::selectBoundary (Lorg/apache/cassandra/utils/AsymmetricOrdering/Op;II)I
END

common="-Dlogback.configurationFile=$APP/logback.xml"
export MALLOC_ARENA_MAX=4
serve node java "@$APP/server.options" "@$APP/modules.options" "$common" -Dlevel=INFO \
    -XX:ParallelGCThreads="$(nproc)" -XX:ConcGCThreads="$(nproc)" -XX:CompileCommandFile=hotspot_compiler \
    -javaagent:"$BUILT/lib/jamm.jar" -Dcassandra.jmx.local.port=$jmx -Dcassandra-foreground=yes \
    -Dcassandra.config="file:$PWD/cassandra.yaml" -Dcassandra.storagedir=data -Dcassandra.logdir=. \
    -Dcassandra.triggers_dir=. org.apache.cassandra.service.CassandraDaemon
await 'Startup complete'

nodetool() {
    java -ea -Xmx128m "@$APP/modules.options" "$common" -Duser.home=. -javaagent:"$BUILT/lib/jamm.jar" \
        org.apache.cassandra.tools.NodeTool -h 127.0.0.1 -p $jmx "$@"
}
client() {
    java -Xmx256m "$common" Readings $native "$@"
}
client write 0
nodetool flush sensors
client write 1
nodetool flush sensors
nodetool compact sensors
client read
nodetool tablestats sensors >tablestats
grep -E 'SSTable count|Number of partitions|Local write count' tablestats
nodetool status >status
awk '/127.0.0.1/ { print $1, $2 }' status
# It reads the memory pools and the collectors' beans.
nodetool info >info
grep -E 'active|Data Center' info
stop
# What the node has found out about the VM, and any error.
grep -oE 'mlockall successful|Unable to lock JVM memory|Non-Oracle JVM|^ERROR.*' node.log
