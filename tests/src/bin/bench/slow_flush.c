/* Preloaded into a server, it gives each flush of the log the millisecond that a cloud disk takes. */

#include <sys/syscall.h>
#include <unistd.h>

int fdatasync(int file) {
    usleep(1000);
    return (int) syscall(SYS_fdatasync, file);
}
