package weir.flink;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.serialization.BulkWriter;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.filesystem.OutputFileConfig;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.BasePathBucketAssigner;
import org.apache.flink.util.CloseableIterator;

/** Runs the ready job, and takes its results and incidents to files or to the terminal. */
record ScriptOutput(StreamExecutionEnvironment environment, WeirResults results, ResultForm form,
        String jobName) {
    private static final String INCIDENTS = "_incidents";
    private static final String INCIDENT_HEADER = "kind,object,position,message,hint,record\n";
    private static final int INCIDENTS_IN_FULL = 10;
    private static final int OF_INCIDENTS = -1;

    private static byte[] bytesOf(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    private boolean hasRows(String name) {
        return results.resultOf(name).kind() != Plan.ResultKind.COUNT;
    }

    private String headerOf(String name) {
        return form == ResultForm.CSV && hasRows(name) ? results.resultOf(name).csvHeader() : "";
    }

    private boolean isAttached() {
        return environment.getConfiguration().get(DeploymentOptions.ATTACHED);
    }

    /** After a failover, Flink counts from the last checkpoint on. */
    private void printCounts(JobExecutionResult outcome, String whereIncidentsAre) {
        for (String name : results.names()) {
            if (!hasRows(name)) {
                Long count = outcome.getAccumulatorResult(ReceivingOperator.ROW_COUNT + name);
                System.err.println(name + ": " + count + " changes");
            }
        }
        Long incidents = outcome.getAccumulatorResult(Dispatcher.INCIDENT_COUNT);
        if (incidents != null && incidents > 0) {
            System.err.println(
                    incidents + (incidents == 1 ? " incident" : " incidents") + whereIncidentsAre);
        }
    }

    // ---- Files ----

    /** Each file begins with the header, so that it is valid input for Weir by itself. */
    private record LinesWriter(String header) implements BulkWriter.Factory<byte[]> {
        @Override
        public BulkWriter<byte[]> create(FSDataOutputStream file) throws IOException {
            file.write(bytesOf(header));
            return new BulkWriter<>() {
                @Override
                public void addElement(byte[] lines) throws IOException {
                    file.write(lines);
                }

                @Override
                public void flush() {}

                @Override
                public void finish() {}
            };
        }
    }

    private static void addFiles(
            DataStream<byte[]> lines, Path folder, String header, String suffix) {
        FileSink<byte[]> files = FileSink.forBulkFormat(folder, new LinesWriter(header))
                .withBucketAssigner(new BasePathBucketAssigner<>())
                .withOutputFileConfig(OutputFileConfig.builder().withPartSuffix(suffix).build())
                .build();
        String id = "files of " + folder.getName();
        lines.sinkTo(files).name(id).uid(id).setParallelism(lines.getParallelism());
    }

    private static byte[] asCsv(Incident incident) {
        return bytesOf(Stream.of(incident.kind(), incident.object(), incident.position(),
                        incident.message(), incident.hint(), incident.record())
                .map(field -> field == null ? "" : '"' + field.replace("\"", "\"\"") + '"')
                .collect(Collectors.joining(",", "", "\n")));
    }

    /** It is no error, since Flink runs this class again when it recovers an application. */
    private void warnOfEarlierRun(Path folder) throws IOException {
        boolean isResumed = environment.getConfiguration()
                .getOptional(StateRecoveryOptions.SAVEPOINT_PATH).isPresent();
        FileSystem files = folder.getFileSystem();
        if (!isResumed && files.exists(folder) && files.listStatus(folder).length > 0) {
            System.err.println("notice: " + folder + " has files already, and this run adds to them"
                    + "\nhint: remove them, or go on from a savepoint with -s");
        }
    }

    /** The tasks have other working directories, so a local path is made absolute here. */
    void writeTo(String output) throws Exception {
        boolean hasScheme = output.matches("[A-Za-z][A-Za-z0-9+.-]*:/.*");
        Path folder = hasScheme ? new Path(output)
                                : Path.fromLocalFile(new File(output).getAbsoluteFile());
        for (String name : results.names()) {
            if (!name.matches("[\\p{L}\\p{N}][\\p{L}\\p{N}_ .-]*")) {
                throw WeirException.of(WeirException.INVALID_PARAMETER,
                        "the sink \"" + name + "\" cannot give a folder its name",
                        "begin it with a letter, and use only letters, digits and _");
            }
            if (hasRows(name)) {
                warnOfEarlierRun(new Path(folder, name));
                addFiles(results.lines(name), new Path(folder, name), headerOf(name),
                        "." + form.name().toLowerCase(Locale.ROOT));
            }
        }
        addFiles(results.incidents().map(ScriptOutput::asCsv, Dispatcher.BYTES).setParallelism(1),
                new Path(folder, INCIDENTS), INCIDENT_HEADER, ".csv");
        JobExecutionResult outcome = environment.execute(jobName);
        if (isAttached()) {
            printCounts(outcome, ", in " + new Path(folder, INCIDENTS));
        }
    }

    // ---- The terminal ----

    /** One stream, so that no result waits for the client to read another. */
    private DataStream<Tuple2<Integer, byte[]>> numberedTexts() {
        TypeInformation<Tuple2<Integer, byte[]>> type = Types.TUPLE(Types.INT, Dispatcher.BYTES);
        DataStream<Tuple2<Integer, byte[]>> all =
                results.incidents()
                        .map(incident -> Tuple2.of(OF_INCIDENTS, bytesOf(incident + "\n")), type)
                        .setParallelism(1);
        for (String name : results.names()) {
            int number = results.names().indexOf(name);
            DataStream<byte[]> lines = results.lines(name);
            all = Wiring.union(all, lines.map(text -> Tuple2.of(number, text), type)
                    .setParallelism(lines.getParallelism()));
        }
        return all;
    }

    /** The first result is printed as it comes, and the others when the job has ended. */
    void print() throws Exception {
        if (!isAttached()) {
            throw WeirException.of(WeirException.INVALID_PARAMETER,
                    "a detached job has no terminal to print its results on",
                    "give it --output FOLDER");
        }
        List<ByteArrayOutputStream> later = new ArrayList<>();
        results.names().forEach(name -> later.add(new ByteArrayOutputStream()));
        CloseableIterator<Tuple2<Integer, byte[]>> texts = numberedTexts().collectAsync();
        JobClient job = environment.executeAsync(jobName);
        System.out.write(bytesOf(headerOf(results.names().get(0))));
        for (long incidents = 0; texts.hasNext();) {
            Tuple2<Integer, byte[]> text = texts.next();
            if (text.f0 != OF_INCIDENTS) {
                OutputStream target = text.f0 == 0 ? System.out : later.get(text.f0);
                target.write(text.f1);
            } else if (incidents++ < INCIDENTS_IN_FULL) {
                System.err.write(text.f1);
            }
        }
        for (int i = 1; i < later.size(); i++) {
            String name = results.names().get(i);
            System.out.write(bytesOf(hasRows(name) ? "\n" + headerOf(name) : ""));
            later.get(i).writeTo(System.out);
        }
        System.out.flush();
        printCounts(job.getJobExecutionResult().get(), "");
    }
}
