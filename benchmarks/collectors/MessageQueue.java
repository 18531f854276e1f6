/** A backlog of messages in one linked list. Each request sends one and receives the oldest. */
final class MessageQueue extends Shape {
    static final class Message {
        final long id;
        final byte[] body;
        Message next;

        Message(long id, byte[] body) {
            this.id = id;
            this.body = body;
        }
    }

    private Message head, tail;

    MessageQueue(long bytes) {
        super(bytes, 490);
    }

    private void send(long id) {
        Message message = new Message(id, body(random.nextInt(64, 832), id));
        if (head == null) head = message;
        else tail.next = message;
        tail = message;
    }

    private Message receive() {
        Message message = head;
        head = message.next;
        message.next = null;
        return message;
    }

    @Override
    void add(int item) {
        send(item);
    }

    @Override
    long requests() {
        return 3L * items;
    }

    @Override
    long serve(long request) {
        send(items + request);
        Message message = receive();
        return message.id + digest(message.body);
    }
}
