import io.netty.bootstrap.*;
import io.netty.buffer.*;
import io.netty.channel.*;
import io.netty.channel.epoll.*;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.*;
import io.netty.handler.codec.http.*;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.*;
import java.util.function.*;
import java.util.zip.CRC32;

public class Echo {
    public static void main(String[] args) throws Exception {
        exchange(NioIoHandler.newFactory(), NioServerSocketChannel.class, NioSocketChannel.class);
        exchange(EpollIoHandler.newFactory(), EpollServerSocketChannel.class, EpollSocketChannel.class);
    }

    static void exchange(IoHandlerFactory io, Class<? extends ServerChannel> serverType, Class<? extends Channel> clientType)
            throws Exception {
        var group = new MultiThreadIoEventLoopGroup(2, io);
        try {
            Channel server = new ServerBootstrap().group(group).channel(serverType)
                    .childHandler(pipeline(HttpServerCodec::new, HttpContentCompressor::new, (channel, request) -> {
                        var response = new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK, request.content().copy());
                        HttpUtil.setContentLength(response, response.content().readableBytes());
                        channel.writeAndFlush(response);
                    }))
                    .bind(InetAddress.getLoopbackAddress(), 0).sync().channel();
            var replies = new LinkedBlockingQueue<byte[]>();
            Channel client = new Bootstrap().group(group).channel(clientType)
                    .handler(pipeline(HttpClientCodec::new, () -> new HttpContentDecompressor(0),
                            (channel, response) -> replies.add(ByteBufUtil.getBytes(response.content()))))
                    .connect(server.localAddress()).sync().channel();
            var checksum = new CRC32();
            for (int i = 0; i < 1000; i++) {
                ByteBuf body = client.alloc().directBuffer();
                body.writeCharSequence(("message " + i).repeat(i + 1), StandardCharsets.UTF_8);
                var request = new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.POST, "/", body);
                request.headers().set("accept-encoding", "gzip").setInt("content-length", body.readableBytes());
                client.writeAndFlush(request);
                checksum.update(replies.poll(60, TimeUnit.SECONDS));
            }
            System.out.println(clientType.getSimpleName() + " " + checksum.getValue());
        } finally {
            group.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync();
        }
    }

    static ChannelHandler pipeline(
            Supplier<ChannelHandler> codec, Supplier<ChannelHandler> compression, BiConsumer<Channel, FullHttpMessage> receive) {
        return new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel channel) {
                channel.pipeline().addLast(codec.get(), compression.get(), new HttpObjectAggregator(1 << 20));
                channel.pipeline().addLast(new SimpleChannelInboundHandler<FullHttpMessage>() {
                    @Override
                    protected void channelRead0(ChannelHandlerContext context, FullHttpMessage message) {
                        receive.accept(channel, message);
                    }
                });
            }
        };
    }
}
