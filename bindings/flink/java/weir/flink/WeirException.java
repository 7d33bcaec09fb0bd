package weir.flink;

import java.util.Set;

import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;

/** An error of Weir's. Its message has the cause, the place in the script, and a cure. */
public class WeirException extends RuntimeException {
    static final String NOT_SUPPORTED = "0A000";
    static final String INVALID_PARAMETER = "22023";

    /** The classes of SQLSTATE for interruptions and files, which may come right. */
    private static final Set<String> PASSING = Set.of("57", "58");

    /** One that would come again after a restart, so Flink fails the job instead. */
    @ThrowableAnnotation(ThrowableType.NonRecoverableError)
    private static final class Lasting extends WeirException {
        Lasting(String sqlState, String report) {
            super(sqlState, report);
        }
    }

    private final String sqlState;

    private WeirException(String sqlState, String report) {
        super(report);
        this.sqlState = sqlState;
    }

    static WeirException of(String sqlState, String report) {
        return PASSING.contains(sqlState.substring(0, 2)) ? new WeirException(sqlState, report)
                : new Lasting(sqlState, report);
    }

    static WeirException of(String sqlState, String cause, String cure) {
        return of(sqlState, "error: " + cause + "\nhint: " + cure);
    }

    /** PostgreSQL's five characters. */
    public String getSqlState() {
        return sqlState;
    }
}
