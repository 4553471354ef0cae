#include "common/text/signal_name.h"

#include <signal.h>

#include "common/base/base.h"
#include "common/text/number.h"

#define NAMED(name) [SIG##name] = #name

static const char *const names[] = {
    NAMED(HUP),  NAMED(INT),    NAMED(QUIT), NAMED(ILL),   NAMED(TRAP), NAMED(ABRT), NAMED(BUS),  NAMED(FPE),
    NAMED(KILL), NAMED(USR1),   NAMED(SEGV), NAMED(USR2),  NAMED(PIPE), NAMED(ALRM), NAMED(TERM), NAMED(CHLD),
    NAMED(CONT), NAMED(STOP),   NAMED(TSTP), NAMED(TTIN),  NAMED(TTOU), NAMED(URG),  NAMED(XCPU), NAMED(XFSZ),
    NAMED(PROF), NAMED(VTALRM), NAMED(IO),   NAMED(WINCH), NAMED(PWR),  NAMED(SYS),
};

const char *signal_name(uint32_t signal)
{
    return signal < LENGTH_OF(names) ? names[signal] : NULL;
}

int signal_parse(const char *text, uint32_t *ret_signal, struct error *err)
{
    const char *name = string_or(string_after_fold(text, "SIG"), text);
    uint64_t signal = 0;
    if (number_parse(text, NSIG - 1, &signal, NULL) < 0) {
        while (signal < LENGTH_OF(names) && !(names[signal] && string_equal_fold(name, names[signal])))
            signal++;
        if (signal == LENGTH_OF(names))
            return error_set(err, ERROR_INVALID, NULL, "\"%s\" is not the name or number of a signal", text);
    }
    *ret_signal = (uint32_t)signal;
    return 0;
}
