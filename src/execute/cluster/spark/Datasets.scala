package org.apache.spark.arrowset

import java.io.{DataInputStream, DataOutputStream, InputStream, OutputStream}
import java.nio.ByteBuffer

import scala.annotation.nowarn
import scala.reflect.ClassTag

import org.apache.spark.{ShuffleDependency, SparkEnv, TaskContext}
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.serializer.{DeserializationStream, SerializationStream, Serializer, SerializerInstance}

/** Messages in numbered partitions. */
sealed trait Dataset extends Serializable {
  def read(partitions: Range, context: TaskContext): Iterator[Array[Byte]]
}

/** The output of a stage. `depth` counts the stages that may have to run again to make it. */
final case class Shuffle(dependency: ShuffleDependency[Int, Array[Byte], Array[Byte]], depth: Int) extends Dataset {
  // What replaces `shuffleManager` has come only with Spark 4.3.
  @nowarn("cat=deprecation")
  override def read(partitions: Range, context: TaskContext): Iterator[Array[Byte]] = {
    val metrics = context.taskMetrics().createTempShuffleReadMetrics()
    SparkEnv.get.shuffleManager
      .getReader[Int, Array[Byte]](dependency.shuffleHandle, partitions.start, partitions.end, context, metrics)
      .read()
      .map(_._2)
  }
}

/** What the driver has sent, in pieces, so that an executor fetches only those that its tasks read. */
final case class Upload(pieces: Vector[Upload.Piece]) extends Dataset {
  override def read(partitions: Range, context: TaskContext): Iterator[Array[Byte]] =
    pieces.iterator
      .filter(piece => piece.first < partitions.end && partitions.start <= piece.last)
      .flatMap(_.messages.value)
      .collect { case (partition, message) if partitions.contains(partition) => message }
}

object Upload {
  final case class Piece(first: Int, last: Int, messages: Broadcast[Array[(Int, Array[Byte])]])
}

/** Writes a message as it is. It names its own partition, so the key is left out. */
final class MessageSerializer extends Serializer with Serializable {
  override def supportsRelocationOfSerializedObjects: Boolean = true

  override def newInstance(): SerializerInstance = new SerializerInstance {
    override def serializeStream(stream: OutputStream): SerializationStream = new SerializationStream {
      private val out = new DataOutputStream(stream)

      override def writeKey[T: ClassTag](key: T): SerializationStream = this

      override def writeObject[T: ClassTag](value: T): SerializationStream = {
        val message = value.asInstanceOf[Array[Byte]]
        out.writeInt(message.length)
        out.write(message)
        this
      }

      override def flush(): Unit = out.flush()

      override def close(): Unit = out.close()
    }

    override def deserializeStream(stream: InputStream): DeserializationStream = new DeserializationStream {
      private val in = new DataInputStream(stream)

      override def readKey[T: ClassTag](): T = 0.asInstanceOf[T]

      override def readObject[T: ClassTag](): T = {
        val message = new Array[Byte](in.readInt())
        in.readFully(message)
        message.asInstanceOf[T]
      }

      override def close(): Unit = in.close()
    }

    // A shuffle uses only streams.
    override def serialize[T: ClassTag](value: T): ByteBuffer = throw new UnsupportedOperationException

    override def deserialize[T: ClassTag](bytes: ByteBuffer): T = throw new UnsupportedOperationException

    override def deserialize[T: ClassTag](bytes: ByteBuffer, loader: ClassLoader): T = deserialize[T](bytes)
  }
}
