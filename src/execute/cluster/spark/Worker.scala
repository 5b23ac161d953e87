package org.apache.spark.arrowset

import java.io.{File, IOException}
import java.net.{StandardProtocolFamily, UnixDomainSocketAddress}
import java.nio.channels.{ServerSocketChannel, SocketChannel}
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Path}
import java.util.concurrent.{LinkedBlockingQueue, TimeUnit}

import org.apache.spark.{SparkEnv, SparkFiles}
import org.apache.spark.util.Utils

/** The user's binary, of which an executor keeps one process for all its tasks. */
final class Worker private (slots: Int) {
  // Only the owner can enter a temporary directory. The JVM's usual one may be too deep for a socket's path.
  private val socket = Files.createTempDirectory(Path.of("/tmp"), "arrowset-worker-").resolve("socket")
  private val server = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket))
  private val spare = new LinkedBlockingQueue[SocketChannel]
  @volatile private var lastWords = ""

  private val process = {
    val builder = new ProcessBuilder("/bin/sh", SparkFiles.get("arrowset-launcher"), SparkFiles.get("arrowset-program"))
    builder.environment.put("ARROWSET_WORKER", s"$slots:$socket")
    builder.environment.putIfAbsent("ARROWSET_TEMP_DIR", Utils.getLocalDir(SparkEnv.get.conf))
    builder.redirectInput(new File("/dev/null")).redirectOutput(ProcessBuilder.Redirect.INHERIT).start()
  }

  // A task's own thread must not accept, since cancelling it would close the server.
  inBackground(while (true) spare.put(server.accept()))

  private val listener = inBackground {
    val buffer = new Array[Byte](8192)
    try
      Iterator.continually(process.getErrorStream.read(buffer)).takeWhile(_ >= 0).foreach { count =>
        System.err.write(buffer, 0, count)
        lastWords = (lastWords + new String(buffer, 0, count, UTF_8)).takeRight(1000)
      }
    finally {
      process.waitFor()
      server.close()
      spare.forEach(_.close())
      Utils.deleteRecursively(socket.getParent.toFile)
    }
  }

  def connect(): Connection = {
    val polls = Iterator.continually(Option(spare.poll(50, TimeUnit.MILLISECONDS))).takeWhile(_.nonEmpty || process.isAlive)
    new Connection(polls.flatten.nextOption().getOrElse(throw lost(null)))
  }

  def lost(cause: IOException): Exception = {
    listener.join(2000)
    val how =
      if (process.isAlive) "has closed its connection"
      else if (process.exitValue > 128) s"was killed by signal ${process.exitValue - 128}"
      else s"has ended with status ${process.exitValue}, where its `main` must reach each action of the driver's"
    new WorkerLost(s"a worker $how" + lastWords.trim.linesIterator.map("\n  " + _).mkString, cause)
  }

  private def inBackground(work: => Unit): Thread = {
    val thread = new Thread(() =>
      try work
      catch { case _: IOException => () }
    )
    thread.setDaemon(true)
    thread.start()
    thread
  }
}

object Worker {
  private var current: Option[Worker] = None

  def running(slots: Int): Worker = synchronized {
    current = current.filter(_.process.isAlive).orElse(Some(new Worker(slots)))
    current.get
  }
}

final class WorkerLost(message: String, cause: Throwable) extends Exception(message, cause)
