package weir.flink;

import java.io.IOException;
import java.io.Serializable;
import java.util.List;

/** All that the tasks of one stage need in order to start. */
record TaskRecipe(List<Engine.Setting> settings, byte[] recipe, int[] taskCounts, int stageNumber,
        Plan.Stage stage, ResultForm form) implements Serializable {
    private static final Engine.Listener<RuntimeException> DEAF = message -> {};

    int taskCount() {
        return taskCounts[stageNumber];
    }

    /**
     * Starts one task from its saved sections, or afresh if there are none. What it has to say of
     * the script, the job's planning has said already.
     */
    Engine start(int number, int parallelism, Iterable<byte[]> sections) throws IOException {
        if (parallelism != taskCount()) {
            throw WeirException.of(WeirException.NOT_SUPPORTED,
                    "stage " + stage.name() + " was planned for " + taskCount()
                            + " tasks, but Flink has started " + parallelism,
                    "rescale through a savepoint; the adaptive scheduler cannot do it");
        }
        var request = new Message.Writer(Message.Kind.START).addBytes(recipe)
                .addInteger(stageNumber).addInteger(number).addInteger(form.ordinal());
        for (int count : taskCounts) {
            request.addInteger(count);
        }
        var engine = new Engine(settings);
        try {
            engine.call(request, DEAF);
            boolean hasState = false;
            for (byte[] section : sections) {
                engine.call(section, section.length, DEAF);
                hasState = true;
            }
            if (hasState) {
                engine.call(new Message.Writer(Message.Kind.LOAD), DEAF);
            }
            return engine;
        } catch (RuntimeException error) {
            engine.close();
            throw error;
        }
    }
}
