// The package is inside Spark's, since a stage without a result and a shuffle's reader are not public.
package org.apache.spark.arrowset

import java.io.{BufferedInputStream, BufferedOutputStream, DataInputStream, DataOutputStream}
import java.nio.channels.{Channels, SocketChannel}

/** As in `frame.rs`. Each has its numbers in parentheses. */
object Tag {
  /** Asks for, and answers with, (slots, workers). */
  val Capacity = 0
  /** (dataset, partition) and a message. */
  val Upload = 1
  /** (datasets...) */
  val Release = 2
  /** (dataset, tasks, partitions, bytes of the name, inputs...), the name and the task. */
  val Stage = 3
  /** Asks whether a stage is to go on, and answers with (1) or (0). */
  val Poll = 4
  /** (dataset, first partition, end). The answer is messages, and then `End`. */
  val Fetch = 5
  /** From a task it has (partition). */
  val Message = 6
  /** (index) and the task. */
  val Task = 7
  /** A task's last frame. For the driver it has (index). */
  val Report = 8
  val End = 9
  /** Text for the user, in place of an answer. */
  val Failed = 10
}

final case class Frame(tag: Int, numbers: Vector[Long], bytes: Array[Byte]) {
  def int(position: Int): Int = numbers(position).toInt
}

final class Connection(channel: SocketChannel) extends AutoCloseable {
  private val in = new DataInputStream(new BufferedInputStream(Channels.newInputStream(channel)))
  private val out = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(channel)))

  def read(): Frame = {
    out.flush()
    val tag = in.readUnsignedByte()
    val numbers = Vector.fill(in.readInt())(in.readLong())
    val bytes = new Array[Byte](in.readInt())
    in.readFully(bytes)
    Frame(tag, numbers, bytes)
  }

  /** It is sent by the next `read`, or by `close`. */
  def write(tag: Int, numbers: Seq[Int] = Nil, bytes: Array[Byte] = Array.emptyByteArray): Unit = {
    out.writeByte(tag)
    out.writeInt(numbers.size)
    numbers.foreach(number => out.writeLong(number.toLong))
    out.writeInt(bytes.length)
    out.write(bytes)
  }

  override def close(): Unit =
    try out.flush()
    catch { case _: java.io.IOException => () }
    finally channel.close()
}
