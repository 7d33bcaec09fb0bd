package weir.flink;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** The ready job: runs a script on files, as {@code weir run} does. */
public final class RunScript {
    private static final String USAGE = """
            usage: flink run [-p TASKS] weir-flink.jar SCRIPT.sql [OPTION ...]

              --output FOLDER    write each result to files in FOLDER/NAME, and do not print it
              --format csv|jsonl
              --explain          show the stages, and run nothing
              --emit, --until, --time, --lateness, --with, --strict, --batch-rows, --memory, --set
                                 as for weir run; memory is that of one task""";

    private static final Set<String> SETTINGS = Set.of(
            "--emit", "--until", "--time", "--lateness", "--with", "--batch-rows", "--memory");

    private final List<Engine.Setting> settings = new ArrayList<>();
    private Path script;
    private String output;
    private ResultForm form = ResultForm.CSV;
    private boolean explains;

    private RunScript(String[] arguments) {
        Deque<String> words = new ArrayDeque<>(List.of(arguments));
        while (!words.isEmpty()) {
            String word = words.pop();
            if (word.startsWith("--") && word.contains("=")) {
                words.push(word.substring(word.indexOf('=') + 1));
                word = word.substring(0, word.indexOf('='));
            }
            takeOption(word, words);
        }
        if (script == null) {
            throw usage("no script is named");
        }
    }

    private static WeirException usage(String cause) {
        return WeirException.of(WeirException.INVALID_PARAMETER, "error: " + cause + "\n" + USAGE);
    }

    private static String takeValue(String option, Deque<String> words) {
        if (words.isEmpty()) {
            throw usage(option + " needs a value");
        }
        return words.pop();
    }

    private void takeOption(String option, Deque<String> words) {
        switch (option) {
            case "--output" -> output = takeValue(option, words);
            case "--explain" -> explains = true;
            case "--strict" -> settings.add(new Engine.Setting("strict", "true"));
            case "--format" -> form = switch (takeValue(option, words)) {
                case "csv" -> ResultForm.CSV;
                case "jsonl" -> ResultForm.JSONL;
                default -> throw usage("--format is csv or jsonl");
            };
            case "--set" -> {
                String[] parts = takeValue(option, words).split("=", 2);
                if (parts.length < 2) {
                    throw usage("--set takes NAME=VALUE");
                }
                settings.add(new Engine.Setting(parts[0], parts[1]));
            }
            default -> takeOther(option, words);
        }
    }

    private void takeOther(String word, Deque<String> words) {
        if (SETTINGS.contains(word)) {
            String setting = word.substring(2).replace('-', '_');
            settings.add(new Engine.Setting(setting, takeValue(word, words)));
        } else if (word.startsWith("-") || script != null) {
            throw usage("\"" + word + "\" is not an option");
        } else {
            script = Path.of(word);
        }
    }

    private WeirJob readJob() {
        WeirJob job;
        try {
            job = WeirJob.read(script);
        } catch (IOException error) {
            throw WeirException.of("58P01", "cannot read \"" + script + "\": " + error,
                    "name a file of SQL in UTF-8");
        }
        job.set("ordered_output", String.valueOf(output == null && !explains));
        settings.forEach(setting -> job.set(setting.name(), setting.value()));
        return job;
    }

    private void run() throws Exception {
        WeirJob job = readJob();
        if (explains) {
            System.out.print(job.explain());
            return;
        }
        var configuration = new Configuration();
        configuration.setString("collect-sink.batch-size.max", "8mb");
        var environment = StreamExecutionEnvironment.getExecutionEnvironment(configuration);
        WeirResults results = job.attachTo(environment, form);
        results.notices().forEach(System.err::println);
        String jobName = script.getFileName().toString();
        var delivery = new ScriptOutput(environment, results, form, jobName);
        if (output != null) {
            delivery.writeTo(output);
        } else {
            delivery.print();
        }
    }

    public static void main(String[] arguments) throws Exception {
        if (List.of(arguments).contains("--help")) {
            System.out.println(USAGE);
            return;
        }
        try {
            new RunScript(arguments).run();
        } catch (WeirException error) {
            error.setStackTrace(new StackTraceElement[0]);
            throw error;
        }
    }
}
