/* The keeper is forked from a process that has threads, so its code makes system calls and little else. */
#include "items/task/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define GRACE_SECONDS 5
#define LIFELINE 3

/* The first report on the lifeline is the one that counts. */
typedef struct {
    int failure; /* an errno */
    int status;
} Report;

static G_NORETURN void report_and_exit(int failure, int status)
{
    const Report report = {failure, status};

    send(LIFELINE, &report, sizeof report, MSG_NOSIGNAL);
    _exit(0);
}

static G_NORETURN void become_program(const Launch *launch)
{
    sigset_t none;

    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (chdir(launch->folder) == 0)
        execve(launch->path, launch->argv, launch->envp);
    report_and_exit(errno, 0);
}

/* Leaves the program itself unreaped, so that its process group's number cannot be given to another. */
static bool program_ended(pid_t program)
{
    for (;;) {
        siginfo_t child = {0};

        if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid == program)
            return true;
        if (child.si_pid == 0)
            return false;
        waitpid(child.si_pid, NULL, 0);
    }
}

/* Returns when the program has ended, its time of grace has, or the worker is gone. */
static void watch(pid_t program)
{
    sigset_t wanted;

    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    sigaddset(&wanted, SIGALRM);
    struct pollfd watched[] = {{LIFELINE, POLLIN}, {signalfd(-1, &wanted, 0), POLLIN}};

    while (!program_ended(program) && TEMP_FAILURE_RETRY(poll(watched, G_N_ELEMENTS(watched), -1)) > 0) {
        struct signalfd_siginfo caught;
        char request;

        if (watched[1].revents && read(watched[1].fd, &caught, sizeof caught) > 0 &&
            caught.ssi_signo == SIGALRM)
            return;
        if (!watched[0].revents)
            continue;
        if (read(LIFELINE, &request, 1) <= 0)
            return;
        kill(-program, SIGTERM);
        alarm(GRACE_SECONDS);
    }
}

/* Descendants that left the process group become our children as their parents die. Returns whether any
 * could be signalled. */
static bool kill_children(void)
{
    int fd = open("/proc/thread-self/children", O_RDONLY);
    bool any = false;
    pid_t child = 0;

    for (char digit; fd >= 0 && read(fd, &digit, 1) == 1;) {
        if (digit == ' ' && child > 0)
            any |= kill(child, SIGKILL) == 0;
        child = digit == ' ' ? 0 : child * 10 + (digit - '0');
    }
    if (fd >= 0)
        close(fd);
    return any;
}

static bool keep_only(int output, int lifeline)
{
    /* Ours may have any of the four numbers that they are to get. */
    int input = fcntl(open("/dev/null", O_RDONLY), F_DUPFD, LIFELINE + 1);

    output = fcntl(output, F_DUPFD, LIFELINE + 1);
    lifeline = fcntl(lifeline, F_DUPFD, LIFELINE + 1);
    if (dup2(input, STDIN_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0 ||
        dup3(lifeline, LIFELINE, O_CLOEXEC) < 0)
        return false;
    closefrom(LIFELINE + 1);
    return true;
}

static G_NORETURN void become_keeper(const Launch *launch, int output, int lifeline)
{
    int status = 0;

    /* A session of its own keeps it alive through a signal to the worker's whole group. */
    setsid();
    prctl(PR_SET_NAME, "command-keeper");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGCHLD, SIG_DFL);
    if (!keep_only(output, lifeline))
        _exit(1);
    pid_t program = fork();

    if (program == 0)
        become_program(launch);
    if (program < 0)
        report_and_exit(errno, 0);
    setpgid(program, program);
    watch(program);
    kill(-program, SIGKILL);
    kill(program, SIGKILL);
    waitpid(program, &status, 0);
    while (kill_children()) {
        for (int options = 0; waitpid(-1, NULL, options) > 0;)
            options = WNOHANG;
    }
    report_and_exit(0, status);
}

bool keeper_start(Keeper *keeper, const Launch *launch, Error **error)
{
    int output[2] = {-1, -1};
    int lifeline[2] = {-1, -1};
    sigset_t all;
    sigset_t before;
    pid_t pid = -1;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pipe2(output, O_CLOEXEC) == 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, lifeline) == 0)
        pid = fork();
    if (pid == 0)
        become_keeper(launch, output[1], lifeline[1]);
    if (pid < 0)
        error_raise(error, ERROR_FAILED, "cannot be started: %s", g_strerror(errno));
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(output[1]);
    close(lifeline[1]);
    *keeper = (Keeper){pid, output[0], lifeline[0]};
    if (pid > 0)
        return fcntl(keeper->output, F_SETFL, O_NONBLOCK) == 0;
    close(keeper->output);
    close(keeper->lifeline);
    return false;
}

void keeper_interrupt(const Keeper *keeper)
{
    send(keeper->lifeline, "", 1, MSG_NOSIGNAL);
}

bool keeper_finish(Keeper *keeper, int *status, Error **error)
{
    Report report;
    ssize_t got = TEMP_FAILURE_RETRY(recv(keeper->lifeline, &report, sizeof report, MSG_WAITALL));

    close(keeper->output);
    close(keeper->lifeline);
    TEMP_FAILURE_RETRY(waitpid(keeper->pid, NULL, 0));
    if (got != sizeof report)
        return error_set(error, ERROR_FAILED, "was killed, together with the process that watched it");
    *status = report.status;
    return !report.failure ||
           error_set(error, ERROR_FAILED, "cannot be started: %s", g_strerror(report.failure));
}
