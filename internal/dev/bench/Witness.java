import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Witness puts kafka-verify's load on a topic through Kafka's own producer and consumer, with their default settings.
 * Its arguments are the bootstrap servers, the topic, its number of partitions, and the records a second.
 * For each line on stdin it prints the longest waits since the line before: for an ack and for a read, in milliseconds.
 * Like kafka-verify, it counts a wait from the time at which the record was due.
 */
public class Witness {
    static final AtomicLong longestAck = new AtomicLong();
    static final AtomicLong longestRead = new AtomicLong();

    public static void main(String[] args) throws Exception {
        Map<String, Object> config = Map.of("bootstrap.servers", args[0]);
        List<TopicPartition> partitions =
            IntStream.range(0, Integer.parseInt(args[2])).mapToObj(i -> new TopicPartition(args[1], i)).toList();
        Thread.setDefaultUncaughtExceptionHandler((thread, e) -> fail(e));
        new Thread(() -> produce(config, partitions, Integer.parseInt(args[3]))).start();
        new Thread(() -> consume(config, partitions)).start();
        for (int c = System.in.read(); c >= 0; c = System.in.read()) {
            System.out.println("longest " + longestAck.getAndSet(0) + " " + longestRead.getAndSet(0));
        }
        Runtime.getRuntime().halt(0);
    }

    static void produce(Map<String, Object> config, List<TopicPartition> partitions, int rate) {
        var producer = new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
        long began = System.currentTimeMillis();
        for (long i = 0; ; i++) {
            long due = began + i * 1000 / rate;
            try {
                Thread.sleep(Math.max(0, due - System.currentTimeMillis()));
            } catch (InterruptedException e) {
                fail(e);
            }
            TopicPartition to = partitions.get((int) (i % partitions.size()));
            byte[] value = ByteBuffer.allocate(Long.BYTES).putLong(due).array();
            producer.send(new ProducerRecord<>(to.topic(), to.partition(), null, value), (acked, e) -> {
                if (e != null) {
                    fail(e);
                }
                note(longestAck, due);
            });
        }
    }

    static void consume(Map<String, Object> config, List<TopicPartition> partitions) {
        var consumer = new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        consumer.assign(partitions);
        while (true) {
            for (var record : consumer.poll(Duration.ofSeconds(1))) {
                note(longestRead, ByteBuffer.wrap(record.value()).getLong());
            }
        }
    }

    static void note(AtomicLong longest, long due) {
        longest.accumulateAndGet(System.currentTimeMillis() - due, Math::max);
    }

    static void fail(Throwable e) {
        e.printStackTrace();
        Runtime.getRuntime().halt(1);
    }
}
