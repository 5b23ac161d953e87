package org.apache.spark.arrowset

import java.io.IOException
import java.net.UnixDomainSocketAddress
import java.nio.channels.SocketChannel
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Path}

import scala.collection.mutable
import scala.concurrent.Await
import scala.concurrent.duration.DurationInt
import scala.jdk.CollectionConverters._
import scala.util.{Failure, Try}
import scala.util.control.NonFatal

import org.apache.spark.{FutureAction, HashPartitioner, Partition, ShuffleDependency, SparkContext, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.storage.StorageLevel
import org.apache.spark.util.{CollectionAccumulator, ShutdownHookManager, Utils}

/** Holds the `SparkContext`, and does what the user's program asks until that ends. */
object Driver {
  /** Spark walks a stage's whole lineage each time, and keeps all its files. */
  private val LongestLineage = 64
  private val PieceBytes = 4 << 20
  private val MostFetches = 10

  @volatile private var hasFailed = true

  def main(arguments: Array[String]): Unit = {
    val (directory, log) = (Path.of(arguments(0)), Path.of(arguments(1)))
    ShutdownHookManager.addShutdownHook(0) { () =>
      Utils.deleteRecursively(directory.toFile)
      if (!hasFailed) Files.delete(log)
    }
    val program = new Connection(SocketChannel.open(UnixDomainSocketAddress.of(directory.resolve("socket"))))
    try {
      val sc = start(directory)
      hasFailed = false
      try new Driver(sc, program).serve()
      catch { case _: IOException => sc.stop() }
    } catch {
      case NonFatal(cause) => fail(program, cause)
    } finally program.close()
    System.exit(0)
  }

  private def start(directory: Path): SparkContext =
    try {
      val sc = new SparkContext()
      Seq("arrowset-launcher", "arrowset-program").foreach(name => sc.addFile(directory.resolve(name).toString))
      sc.setInterruptOnCancel(true)
      awaitExecutors(sc)
      sc
    } catch {
      // Spark stops the context when it gives its master up, and whatever uses that next fails.
      case NonFatal(cause) if String.valueOf(cause.getMessage).contains("stopped SparkContext") =>
        throw new IllegalStateException("it does not answer, or has refused the application", cause)
    }

  private def executors(sc: SparkContext): Int = if (sc.isLocal) 1 else sc.getExecutorMemoryStatus.size - 1

  /** The default parallelism is the cores of those that come at the start. */
  private def awaitExecutors(sc: SparkContext): Unit =
    if (!sc.isLocal && !Utils.isDynamicAllocationEnabled(sc.getConf)) {
      val deadline = sc.getConf.getTimeAsSeconds("spark.network.timeout", "120s").toInt.seconds.fromNow
      var (known, quiet) = (0, deadline)
      while (quiet.hasTimeLeft()) {
        sc.assertNotStopped()
        if (executors(sc) != known) {
          known = executors(sc)
          quiet = 2.seconds.fromNow
        }
        Thread.sleep(20)
      }
      if (known == 0) throw new IllegalStateException("no executor has started; see whether the cluster has room for one")
    }

  private def fail(program: Connection, cause: Throwable): Unit = {
    hasFailed = true
    cause.printStackTrace()
    val causes = Iterator.iterate(cause)(_.getCause).takeWhile(_ != null).toList
    val text = causes.collectFirst { case lost: WorkerLost => lost.getMessage }.getOrElse {
      val errors = Option(cause.getMessage).getOrElse(cause.toString).linesIterator
      errors.nextOption().getOrElse("Spark has failed")
    }
    program.write(Tag.Failed, Nil, text.getBytes(UTF_8))
  }
}

final class Driver(sc: SparkContext, program: Connection) {
  import Driver._

  private val firstSlots = slots
  private val datasets = mutable.Map.empty[Long, Dataset]
  /** The last messages of each upload, until they are worth a broadcast. */
  private val unsent = mutable.Map.empty[Long, Vector[(Int, Array[Byte])]]

  /** Executors that are allocated as needed come only for tasks that wait, so Spark SQL's default stands in for them. */
  private def slots: Int = {
    val grows = Utils.isDynamicAllocationEnabled(sc.getConf) && !sc.getConf.contains("spark.default.parallelism")
    (sc.defaultParallelism / sc.getConf.getInt("spark.task.cpus", 1)).max(if (grows) 200 else 1)
  }

  def serve(): Unit = {
    program.write(Tag.Capacity, Seq(firstSlots))
    while (true) {
      val request = program.read()
      request.tag match {
        case Tag.Upload  => upload(request.numbers(0), request.int(1), request.bytes)
        case Tag.Release => Seq(datasets, unsent).foreach(_ --= request.numbers)
        case _ =>
          try answer(request)
          catch { case NonFatal(cause) => fail(program, cause) }
      }
    }
  }

  private def answer(request: Frame): Unit = {
    unsent.keys.toList.foreach(broadcast)
    request.tag match {
      case Tag.Capacity => program.write(Tag.Capacity, Seq(slots, executors(sc).max(1)))
      case Tag.Stage    => runStage(request)
      case _            => fetch(datasets(request.numbers(0)), request.int(1) until request.int(2))
    }
  }

  private def upload(id: Long, partition: Int, message: Array[Byte]): Unit = {
    unsent(id) = unsent.getOrElse(id, Vector.empty) :+ ((partition, message))
    if (unsent(id).iterator.map(_._2.length.toLong).sum >= PieceBytes) broadcast(id)
  }

  private def broadcast(id: Long): Unit = unsent.remove(id).foreach { messages =>
    val earlier = datasets.get(id).collect { case Upload(pieces) => pieces }.getOrElse(Vector.empty)
    datasets(id) = Upload(earlier :+ Upload.Piece(messages.head._1, messages.last._1, sc.broadcast(messages.toArray)))
  }

  private def runStage(request: Frame): Unit = {
    val (name, task) = request.bytes.splitAt(request.int(3))
    val inputs = request.numbers.drop(4).flatMap(id => datasets.get(id).map(id -> _)).toMap
    val depth = inputs.values.collect { case Shuffle(_, own) => own + 1 }.maxOption.getOrElse(1)
    val reports = sc.collectionAccumulator[(Int, Array[Byte])]
    sc.setCallSite(new String(name, UTF_8))
    val stage = new StageRDD(sc, request.int(1), task, inputs, reports, firstSlots)
    val isCut = depth > LongestLineage
    // Two copies outlive the loss of an executor.
    if (isCut) stage.persist(StorageLevel.DISK_ONLY_2).localCheckpoint()
    if (!isCut || follow(stage.countAsync(), reports)) {
      if (isCut) stage.doCheckpoint()
      val partitioner = new HashPartitioner(request.int(2))
      val dependency = new ShuffleDependency[Int, Array[Byte], Array[Byte]](stage, partitioner, new MessageSerializer)
      datasets(request.numbers(0)) = Shuffle(dependency, if (isCut) 1 else depth)
      follow(sc.submitMapStage(dependency), reports)
    }
    program.write(Tag.End)
  }

  /** Passes the reports on as they come. Returns false if the program has cancelled the job. */
  private def follow(job: FutureAction[_], reports: CollectionAccumulator[(Int, Array[Byte])]): Boolean = {
    var (isOver, goesOn, passedOn) = (false, true, 0)
    while (!isOver && goesOn) {
      isOver = Try(Await.ready(job, 50.millis)).isSuccess
      val arrived = reports.value.asScala.drop(passedOn)
      arrived.foreach { case (index, report) => program.write(Tag.Report, Seq(index), report) }
      passedOn += arrived.size
      if (!isOver) {
        program.write(Tag.Poll)
        goesOn = program.read().int(0) == 1
      }
    }
    reports.reset()
    if (goesOn) job.value.foreach(_.get) else job.cancel()
    goesOn
  }

  /** Reads straight from the executors. If one is gone, a task reads the same, which has Spark make it again. */
  private def fetch(dataset: Dataset, partitions: Range, tries: Int = 1): Unit = {
    val context = TaskContext.empty()
    val outcome = Try(dataset.read(partitions, context).foreach(program.write(Tag.Message, Nil, _)))
    context.markTaskCompleted(None)
    (outcome, dataset) match {
      case (Failure(_), shuffle: Shuffle) if tries < MostFetches =>
        sc.setCallSite("Make a lost result again")
        val recovery = new RecoveryRDD(sc, shuffle, partitions).countAsync()
        if (follow(recovery, sc.collectionAccumulator)) fetch(dataset, partitions, tries + 1) else program.write(Tag.End)
      case _ => outcome.map(_ => program.write(Tag.End)).get
    }
  }
}

final class RecoveryRDD(sc: SparkContext, shuffle: Shuffle, wanted: Range)
    extends RDD[Array[Byte]](sc, Seq(shuffle.dependency)) {
  override protected def getPartitions: Array[Partition] = Array(TaskIndex(0))

  override def compute(split: Partition, context: TaskContext): Iterator[Array[Byte]] = shuffle.read(wanted, context)
}
