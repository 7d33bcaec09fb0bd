package weir.flink;

import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** One native engine. Only {@link #interrupt} may be called from another thread. */
final class Engine implements AutoCloseable {
    record Setting(String name, String value) implements Serializable {}

    /** How a call has left a task. The count is of the rows of its result so far. */
    record Outcome(boolean hasEnded, long watermark, long rowCount) {}

    /** If it throws, the engine can only be closed. */
    interface Listener<E extends Exception> {
        void hear(byte[] message) throws E;
    }

    private static boolean isLoaded;

    private long handle;

    Engine(List<Setting> settings) throws IOException {
        loadLibrary();
        handle = open();
        try {
            for (Setting setting : settings) {
                call(new Message.Writer(Message.Kind.SET).addText(setting.name())
                        .addText(setting.value()), message -> {});
            }
        } catch (WeirException error) {
            close();
            throw error;
        }
    }

    /** Each class loader needs a file of its own, and Flink gives each job a loader. */
    private static synchronized void loadLibrary() throws IOException {
        if (isLoaded) {
            return;
        }
        String platform = System.getProperty("os.name").toLowerCase(Locale.ROOT) + "-"
                + System.getProperty("os.arch");
        try (InputStream library =
                        Engine.class.getResourceAsStream("libweir-" + platform + ".so")) {
            if (library == null) {
                throw new IOException("this jar has no Weir for " + platform
                        + "; build it with 'make flink' on such a machine");
            }
            Path copy = Files.createTempDirectory("weir").resolve("libweir.so");
            try {
                Files.copy(library, copy);
                System.load(copy.toAbsolutePath().toString());
            } catch (UnsatisfiedLinkError error) {
                throw new IOException(
                        "cannot load Weir's native library; java.io.tmpdir must allow "
                                + "execution, and libc be as new as where the jar was built",
                        error);
            } finally {
                Files.deleteIfExists(copy);
                Files.delete(copy.getParent());
            }
        }
        isLoaded = true;
    }

    <E extends Exception> Outcome call(Message.Writer request, Listener<E> listener) throws E {
        return call(request.array(), request.length(), listener);
    }

    <E extends Exception> Outcome call(byte[] request, int length, Listener<E> listener) throws E {
        if (handle == 0) {
            throw new IllegalStateException("the engine has been closed");
        }
        for (byte[] reply = call(handle, request, length); ; reply = resume(handle)) {
            var values = new Message.Reader(reply);
            switch (Message.kindOf(reply)) {
                case FINISHED:
                    return new Outcome(
                            values.takeFlag(), values.takeInteger(), values.takeInteger());
                case FAILED:
                    throw WeirException.of(values.takeText(), values.takeText().stripTrailing());
                default:
                    listener.hear(reply);
            }
        }
    }

    /** Makes a long call fail soon. */
    synchronized void interrupt() {
        if (handle != 0) {
            interrupt(handle);
        }
    }

    @Override
    public synchronized void close() {
        if (handle != 0) {
            close(handle);
            handle = 0;
        }
    }

    private static native long open();

    private static native void close(long handle);

    private static native void interrupt(long handle);

    private static native byte[] call(long handle, byte[] request, int length);

    private static native byte[] resume(long handle);
}
