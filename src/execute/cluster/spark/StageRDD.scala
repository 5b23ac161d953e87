package org.apache.spark.arrowset

import java.io.IOException

import org.apache.spark.{Dependency, Partition, SparkContext, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.util.CollectionAccumulator

final case class TaskIndex(index: Int) extends Partition

/** The messages of a stage, each with its partition. A task hands `task` to the worker, and fetches what that asks for. */
final class StageRDD(
    sc: SparkContext,
    tasks: Int,
    task: Array[Byte],
    private var inputs: Map[Long, Dataset],
    reports: CollectionAccumulator[(Int, Array[Byte])],
    firstSlots: Int
) extends RDD[(Int, Array[Byte])](sc, Nil) {

  override protected def getPartitions: Array[Partition] = Array.tabulate[Partition](tasks)(TaskIndex(_))

  override protected def getDependencies: Seq[Dependency[_]] =
    inputs.values.collect { case Shuffle(dependency, _) => dependency }.toList

  override protected def clearDependencies(): Unit = {
    super.clearDependencies()
    inputs = Map.empty
  }

  override def compute(split: Partition, context: TaskContext): Iterator[(Int, Array[Byte])] = {
    val worker = Worker.running(firstSlots)
    val connection = worker.connect()
    context.addTaskCompletionListener[Unit](_ => connection.close())
    def orLost[T](call: => T): T =
      try call
      catch { case cause: IOException if !context.isInterrupted() => throw worker.lost(cause) }

    orLost(connection.write(Tag.Task, Seq(split.index), task))
    val frames = Iterator.continually(orLost(connection.read())).takeWhile { frame =>
      if (frame.tag == Tag.Report) reports.add((split.index, frame.bytes))
      frame.tag != Tag.Report
    }
    frames.flatMap { frame =>
      if (frame.tag == Tag.Fetch) {
        val messages = inputs(frame.numbers(0)).read(frame.int(1) until frame.int(2), context)
        messages.foreach(message => orLost(connection.write(Tag.Message, Nil, message)))
        orLost(connection.write(Tag.End))
      }
      Option.when(frame.tag == Tag.Message)((frame.int(0), frame.bytes))
    }
  }
}
