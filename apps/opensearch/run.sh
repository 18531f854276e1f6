# Starts a node with its own bin/opensearch and jvm.options, and indexes, merges and searches over HTTP.
# platform
# up to JDK 21
. "$APP/../platform.sh"
set -- $PORTS
http=$1 transport=$2

jar xf "$BUILT/lib/opensearch.zip"
mv opensearch-* node
chmod +x node/bin/*
mkdir -p node/logs node/plugins tmp
# With no seed hosts at all, a node would look for others on the usual ports.
cat >node/config/opensearch.yml <<END
node.name: only
network.host: 127.0.0.1
http.port: $http
transport.port: $transport
discovery.seed_hosts: []
cluster.initial_cluster_manager_nodes: [only]
cluster.routing.allocation.disk.threshold_enabled: false
END

# OpenSearch refuses to run as root.
user=
if [ "$(id -u)" = 0 ]; then
    chown -R 65534:65534 node tmp
    user="setpriv --reuid=65534 --regid=65534 --clear-groups"
fi
serve node $user env OPENSEARCH_TMPDIR="$PWD/tmp" node/bin/opensearch
await 'recovered \[0\] indices'

java -Xmx256m Articles $http
stop
# What the launcher's probe of the flags has chosen, and what the node and its bootstrap checks have found.
grep -o -- '-XX:MaxDirectMemorySize=[0-9]*' node.log
grep -o 'compressed ordinary object pointers \[[a-z]*\]' node.log
sed -n 's/.*BootstrapChecks *\] //p' node.log
grep -o '\[only\] closed' node.log
