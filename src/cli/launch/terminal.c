#include "cli/launch/terminal.h"

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

static struct termios original;
static bool raw;

bool terminal_describe(struct terminal *terminal)
{
    struct winsize size;
    struct termios modes = { 0 };
    if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) < 0 || tcgetattr(STDIN_FILENO, &modes) < 0)
        return false;
    terminal->rows = size.ws_row;
    terminal->columns = size.ws_col;
    buffer_append(&terminal->modes, &modes, sizeof modes);
    return true;
}

void terminal_make_raw(void)
{
    if (raw || tcgetattr(STDIN_FILENO, &original) < 0)
        return;
    struct termios modes = original;
    cfmakeraw(&modes);
    raw = tcsetattr(STDIN_FILENO, TCSANOW, &modes) == 0;
}

void terminal_restore(void)
{
    if (STEAL(raw))
        tcsetattr(STDIN_FILENO, TCSANOW, &original);
}
