import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Sends orders with each kind of compression, reads them back in a group, and asks the broker what it has counted. */
public class Orders {
    static final List<String> CODECS = List.of("none", "gzip", "snappy", "lz4", "zstd");
    static final int PER_CODEC = 40_000;
    static final int PARTITIONS = 4;

    public static void main(String[] args) throws Exception {
        Map<String, Object> common = Map.of("bootstrap.servers", args[0], "enable.metrics.push", false);
        try (Admin admin = Admin.create(common)) {
            admin.createTopics(List.of(new NewTopic("orders", PARTITIONS, (short) 1))).all().get();
        }
        Map<String, Long> sent = produce(common);
        Map<String, Long> received = consume(common);
        if (!received.equals(sent)) throw new AssertionError("other orders came back");
        System.out.println(received.size() + " customers, hash " + received.hashCode());
        readCounters(args[1]);
    }

    /** A hash for each customer that depends on the order of its records. */
    static void note(Map<String, Long> hashes, String customer, String order) {
        hashes.merge(customer, (long) order.hashCode(), (before, next) -> before * 31 + next);
    }

    static Map<String, Long> produce(Map<String, Object> common) {
        Map<String, Long> hashes = new TreeMap<>();
        Random random = new Random(1);
        for (String codec : CODECS) {
            Map<String, Object> settings = new HashMap<>(common);
            settings.put("compression.type", codec);
            try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
                for (int i = 0; i < PER_CODEC; i++) {
                    String customer = "customer " + random.nextInt(1000);
                    String order = ("item " + random.nextInt(100_000) + ";").repeat(1 + random.nextInt(40));
                    producer.send(new ProducerRecord<>("orders", customer, order));
                    note(hashes, customer, order);
                }
            }
        }
        return hashes;
    }

    static Map<String, Long> consume(Map<String, Object> common) {
        Map<String, Long> hashes = new TreeMap<>();
        Map<String, Object> settings = new HashMap<>(common);
        settings.putAll(Map.of("group.id", "billing", "auto.offset.reset", "earliest"));
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of("orders"));
            for (int left = CODECS.size() * PER_CODEC; left > 0; ) {
                var records = consumer.poll(Duration.ofMinutes(5));
                if (records.isEmpty()) throw new AssertionError(left + " orders are missing");
                records.forEach(record -> note(hashes, record.key(), record.value()));
                left -= records.count();
            }
            consumer.commitSync();
            var committed = consumer.committed(consumer.assignment()).values();
            System.out.println("committed " + committed.stream().mapToLong(position -> position.offset()).sum());
        }
        return hashes;
    }

    static void readCounters(String port) throws Exception {
        var url = new JMXServiceURL("service:jmx:rmi:///jndi/rmi://127.0.0.1:" + port + "/jmxrmi");
        try (var connector = JMXConnectorFactory.connect(url)) {
            MBeanServerConnection beans = connector.getMBeanServerConnection();
            print(beans, "kafka.controller:type=KafkaController,name=ActiveControllerCount", "Value");
            print(beans, "kafka.server:type=ReplicaManager,name=LeaderCount", "Value");
            for (int partition = 0; partition < PARTITIONS; partition++) {
                print(beans, "kafka.log:type=Log,name=LogEndOffset,topic=orders,partition=" + partition, "Value");
            }
            print(beans, "java.lang:type=Runtime", "SpecVersion");
        }
    }

    static void print(MBeanServerConnection beans, String name, String attribute) throws Exception {
        System.out.println(name + " " + beans.getAttribute(new ObjectName(name), attribute));
    }
}
