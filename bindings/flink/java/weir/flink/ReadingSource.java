package weir.flink;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * The one task in which Weir's own readers read a query's files. It emits the engine's messages.
 * Its state is its only split, which it makes itself, so there is nothing to enumerate.
 */
final class ReadingSource implements Source<byte[], ReadingSource.State, ReadingSource.State> {
    record State(List<byte[]> sections) implements SourceSplit {
        @Override
        public String splitId() {
            return "files";
        }
    }

    private final TaskRecipe recipe;

    ReadingSource(TaskRecipe recipe) {
        this.recipe = recipe;
    }

    private final class Reader implements SourceReader<byte[], State> {
        private final int parallelism;
        private List<byte[]> restored = List.of();
        private Engine engine; // null until the first poll

        Reader(int parallelism) {
            this.parallelism = parallelism;
        }

        @Override
        public void addSplits(List<State> splits) {
            restored = splits.get(0).sections();
        }

        @Override
        public InputStatus pollNext(ReaderOutput<byte[]> output) throws IOException {
            if (engine == null) {
                engine = recipe.start(0, parallelism, restored);
                restored = List.of();
            }
            boolean hasEnded =
                    engine.call(new Message.Writer(Message.Kind.READ), output::collect).hasEnded();

            // A barrier can come after any poll, and a source cannot emit then.
            engine.call(new Message.Writer(Message.Kind.FLUSH), output::collect);
            return hasEnded ? InputStatus.END_OF_INPUT : InputStatus.MORE_AVAILABLE;
        }

        @Override
        public List<State> snapshotState(long checkpoint) {
            List<byte[]> sections = new ArrayList<>(restored);
            if (engine != null) {
                engine.call(new Message.Writer(Message.Kind.SAVE), sections::add);
            }
            return List.of(new State(sections));
        }

        @Override
        public CompletableFuture<Void> isAvailable() {
            return CompletableFuture.completedFuture(null);
        }

        @Override
        public void start() {}

        @Override
        public void notifyNoMoreSplits() {}

        @Override
        public void close() {
            if (engine != null) {
                engine.close();
            }
        }
    }

    private static final class NoEnumerator implements SplitEnumerator<State, State> {
        @Override
        public State snapshotState(long checkpoint) {
            return new State(List.of());
        }

        @Override
        public void start() {}

        @Override
        public void handleSplitRequest(int task, String host) {}

        @Override
        public void addSplitsBack(List<State> splits, int task) {}

        @Override
        public void addReader(int task) {}

        @Override
        public void close() {}
    }

    private static final class StateSerializer implements SimpleVersionedSerializer<State> {
        @Override
        public int getVersion() {
            return 1;
        }

        @Override
        public byte[] serialize(State state) throws IOException {
            var bytes = new ByteArrayOutputStream();
            var output = new DataOutputStream(bytes);
            for (byte[] section : state.sections()) {
                output.writeInt(section.length);
                output.write(section);
            }
            return bytes.toByteArray();
        }

        @Override
        public State deserialize(int version, byte[] bytes) throws IOException {
            var input = new DataInputStream(new ByteArrayInputStream(bytes));
            List<byte[]> sections = new ArrayList<>();
            while (input.available() > 0) {
                sections.add(input.readNBytes(input.readInt()));
            }
            return new State(sections);
        }
    }

    @Override
    public Boundedness getBoundedness() {
        return Boundedness.BOUNDED;
    }

    @Override
    public SourceReader<byte[], State> createReader(SourceReaderContext context) {
        return new Reader(context.currentParallelism());
    }

    @Override
    public SplitEnumerator<State, State> createEnumerator(SplitEnumeratorContext<State> context) {
        return new NoEnumerator();
    }

    @Override
    public SplitEnumerator<State, State> restoreEnumerator(SplitEnumeratorContext<State> context,
            State state) {
        return new NoEnumerator();
    }

    @Override
    public SimpleVersionedSerializer<State> getSplitSerializer() {
        return new StateSerializer();
    }

    @Override
    public SimpleVersionedSerializer<State> getEnumeratorCheckpointSerializer() {
        return new StateSerializer();
    }
}
