# Serves compressed HTTP on loopback to Netty's own client, over NIO and over native epoll.
java Echo
