// Ways to wait, for `locks` and `explain`. Each argument is a mode, which runs in a child process
// of that name; they all run at once. A mode prints its truths as "MODE.NAME SECONDS".
#include "burn.h"
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <functional>
#include <linux/futex.h>
#include <map>
#include <mutex>
#include <poll.h>
#include <semaphore.h>
#include <shared_mutex>
#include <string>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define KEPT extern "C" __attribute__((noinline))

using namespace std::chrono_literals;

static const char *mode;
static std::atomic<long> waited_ns;

static void tell(const char *name, double seconds)
{
	dprintf(1, "%s.%s %.6f\n", mode, name, seconds);
}

#define TIMED(statement)                                  \
	do {                                              \
		double asked_ = wall_now();               \
		statement;                                \
		waited_ns += (wall_now() - asked_) * 1e9; \
	} while (0)

static void in_threads(int count, std::function<void(int)> work)
{
	std::vector<std::thread> threads;
	for (int i = 0; i < count; i++)
		threads.emplace_back(work, i);
	for (std::thread &thread : threads)
		thread.join(); // joins
}

static void repeat(int threads, int times, std::function<void()> work)
{
	in_threads(threads, [&](int) {
		for (int i = 0; i < times; i++) {
			work();
			usleep(500); // outside any lock
		}
	});
}

// A holder, and a waiter that asks for the lock each time that the holder has it.
static sem_t taken, given_back;

static void take_turns(int times, std::function<void(int)> hold, std::function<void()> ask)
{
	in_threads(2, [&](int is_waiter) {
		prctl(PR_SET_NAME, is_waiter ? mode : "holder");
		for (int i = 0; i < times; i++) {
			if (is_waiter) {
				sem_wait(&taken);
				ask();
				sem_post(&given_back);
			} else {
				hold(i);
				sem_wait(&given_back);
			}
		}
	});
}

pthread_mutex_t table_mutex = PTHREAD_MUTEX_INITIALIZER;
static double asked_at, caused[2];

KEPT void look_up()
{
	asked_at = wall_now();
	TIMED(pthread_mutex_lock(&table_mutex)); // look_up waits
	CALL(pthread_mutex_unlock(&table_mutex));
}

static void note_cause(int holder)
{
	if (asked_at)
		caused[holder] += wall_now() - asked_at;
	asked_at = 0;
}

#define TAKE_TABLE() (pthread_mutex_lock(&table_mutex), asked_at = 0, sem_post(&taken))

KEPT void rebuild()
{
	TAKE_TABLE();
	usleep(9000); // rebuild sleeps
	note_cause(0);
	CALL(pthread_mutex_unlock(&table_mutex)); // rebuild unlocks
}

KEPT void prune()
{
	TAKE_TABLE();
	usleep(3000);
	note_cause(1);
	pthread_mutex_unlock(&table_mutex); // a tail call
}

KEPT void compute()
{
	TAKE_TABLE();
	BURN(0.01); // compute runs
	CALL(pthread_mutex_unlock(&table_mutex));
}

static int ends[2];

KEPT void fetch()
{
	char byte;
	TAKE_TABLE();
	CALL(write(ends[0], "?", 1));
	CALL(read(ends[0], &byte, 1)); // fetch reads
	CALL(pthread_mutex_unlock(&table_mutex));
}

// Takes this long over each read, and answers it if it is one byte.
static void start_peer(int delay_us)
{
	socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
	if (fork()) {
		close(ends[1]);
		return;
	}
	static char buffer[1 << 18];
	prctl(PR_SET_NAME, "peer");
	close(ends[0]);
	for (long size; (size = read(ends[1], buffer, sizeof buffer)) > 0;) {
		usleep(delay_us);
		if (size == 1 && *buffer == '?')
			CALL(write(ends[1], "!", 1));
	}
	_exit(0);
}

std::mutex guarded_mutex;

KEPT void guarded()
{
	double asked = wall_now();
	std::lock_guard<std::mutex> guard(guarded_mutex); // guard waits
	waited_ns += (wall_now() - asked) * 1e9;
	usleep(3000);
}

struct TableGuard {
	FRAME TableGuard() { TIMED(pthread_mutex_lock(&table_mutex)); }
	FRAME ~TableGuard() { CALL(pthread_mutex_unlock(&table_mutex)); }
};

KEPT void wrapped()
{
	TableGuard guard; // own guard waits
	usleep(3000);
} // own guard unlocks

pthread_mutex_t special_mutex;

static void use_special(void (*set_up)(pthread_mutexattr_t *))
{
	pthread_mutexattr_t attributes;
	pthread_mutexattr_init(&attributes);
	set_up(&attributes);
	pthread_mutex_init(&special_mutex, &attributes);
	repeat(3, 25, [] {
		TIMED(pthread_mutex_lock(&special_mutex)); // special waits
		usleep(3000);
		CALL(pthread_mutex_unlock(&special_mutex)); // special unlocks
	});
}

std::timed_mutex timed_mutex;

KEPT void hold_timed()
{
	timed_mutex.lock();
	sem_post(&taken);
	usleep(20000);
	CALL(timed_mutex.unlock()); // timed unlocks
}

static void ask_timed(int limit_ms)
{
	bool has_it;
	std::chrono::milliseconds limit(limit_ms);
	TIMED(has_it = timed_mutex.try_lock_for(limit)); // timed waits
	if (has_it)
		timed_mutex.unlock();
}

std::shared_mutex shared_mutex;

KEPT void read_or_write(bool writes)
{
	TIMED(writes ? shared_mutex.lock() : shared_mutex.lock_shared()); // shared waits
	usleep(3000);
	CALL(shared_mutex.unlock()); // shared unlocks
}

static sem_t joined;

// It has the lock first, and leaves once the second reader has come.
KEPT void read_long()
{
	std::shared_lock<std::shared_mutex> lock(shared_mutex);
	sem_post(&taken);
	usleep(20000);
	sem_post(&given_back);
	sem_wait(&joined);
}

KEPT void read_late()
{
	static double held;
	double came = wall_now();
	shared_mutex.lock_shared();
	sem_post(&joined);
	usleep(2000);
	CALL(shared_mutex.unlock_shared());
	tell("late", held += wall_now() - came);
}

static void overlap_readers(int role)
{
	if (role == 0) {
		read_long();
	} else if (role == 1) {
		sem_wait(&given_back);
		CALL(read_late());
	} else {
		sem_wait(&taken);
		TIMED(std::lock_guard<std::shared_mutex> guard(shared_mutex));
	}
}

KEPT void hold_stream()
{
	flockfile(stderr);
	sem_post(&taken);
	usleep(20000);
	CALL(funlockfile(stderr)); // stream unlocks
}

KEPT void print()
{
	TIMED(fputs("text", stderr)); // stream waits
}

static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

KEPT void signal_and_linger()
{
	sem_wait(&taken);
	while (pthread_mutex_trylock(&table_mutex))
		usleep(100);
	usleep(10000);
	pthread_cond_signal(&changed);
	usleep(20000);
	CALL(pthread_mutex_unlock(&table_mutex)); // signaller unlocks
}

KEPT void await_signal()
{
	pthread_mutex_lock(&table_mutex);
	sem_post(&taken);
	TIMED(pthread_cond_wait(&changed, &table_mutex)); // takes the mutex back
	pthread_mutex_unlock(&table_mutex);
}

std::atomic<int> bare_word;

KEPT void use_bare_futex()
{
	double asked = wall_now();
	while (bare_word.exchange(2))
		syscall(SYS_futex, &bare_word, FUTEX_WAIT_PRIVATE, 2, nullptr); // bare waits
	waited_ns += (wall_now() - asked) * 1e9;
	usleep(3000);
	bare_word = 0;
	CALL(syscall(SYS_futex, &bare_word, FUTEX_WAKE_PRIVATE, 1)); // bare unlocks
}

KEPT int set_up_slowly()
{
	for (int i = 0; i < 3; i++)
		sem_post(&taken);
	CALL(usleep(300000)); // sets up
	return 1;
}

KEPT void use_static()
{
	static volatile int value = set_up_slowly(); // static waits
	CALL((void)value);
}

std::once_flag set_up_flag;

KEPT void use_once()
{
	CALL(std::call_once(set_up_flag, set_up_slowly)); // once waits
}

// Three threads come while the first one initializes.
static void race_to(void (*use)())
{
	in_threads(4, [=](int is_late) {
		if (!is_late) {
			CALL(use());
			return;
		}
		sem_wait(&taken);
		TIMED(use());
	});
}

static void share_between_processes()
{
	auto *mutex =
	    (pthread_mutex_t *)mmap(nullptr, sizeof(pthread_mutex_t), PROT_WRITE | PROT_READ,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pthread_mutexattr_t attributes;
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutex_init(mutex, &attributes);
	pthread_mutex_lock(mutex);
	if (!fork()) {
		TIMED(pthread_mutex_lock(mutex));
		return;
	}
	prctl(PR_SET_NAME, "holder");
	usleep(300000);
	pthread_mutex_unlock(mutex);
	wait(nullptr);
	_exit(0);
}

static void use_many()
{
	std::vector<std::mutex> locks(40);
	size_t turn;
	take_turns(
	    locks.size(),
	    [&](int i) {
		    std::lock_guard<std::mutex> guard(locks[turn = i]);
		    sem_post(&taken);
		    usleep(8000);
	    },
	    [&] { TIMED(std::lock_guard<std::mutex> guard(locks[turn])); }); // many wait
}

// Each of the ways to be idle, for a while, beside a thread that is never held up.
static void idle()
{
	static pthread_barrier_t barrier;
	static std::atomic<int> generation{2};
	static std::condition_variable never;
	pthread_barrier_init(&barrier, nullptr, 2);
	start_peer(20000);
	in_threads(9, [](int role) {
		std::mutex own;
		std::unique_lock<std::mutex> lock(own);
		timespec pause = {0, 20000000};
		epoll_event event;
		char byte;
		int poller = epoll_create(1);
		for (int i = 0; i < 10; i++) {
			if (role == 0)
				never.wait_for(lock, 20ms); // idle on a condition
			else if (role == 1)
				sem_wait(&taken);
			else if (role == 2 || (role == 8 && !usleep(20000) && !sem_post(&taken)))
				pthread_barrier_wait(&barrier);
			else if (role == 3)
				syscall(SYS_futex, &generation, FUTEX_WAIT_PRIVATE, 2, &pause);
			else if (role == 4)
				epoll_wait(poller, &event, 1, 20);
			else if (role == 5)
				poll(nullptr, 0, 20);
			else if (role == 6)
				CALL(read(ends[0], &byte, 1));
			else if (role == 7 && write(ends[0], "?", 1))
				usleep(60000);
			if (role == 7 && i == 9)
				shutdown(ends[0], SHUT_RDWR);
		}
	});
}

pthread_mutex_t left_mutex = PTHREAD_MUTEX_INITIALIZER, right_mutex = PTHREAD_MUTEX_INITIALIZER;

KEPT void take_both(pthread_mutex_t *first, pthread_mutex_t *second)
{
	pthread_mutex_lock(first);
	sem_post(first == &left_mutex ? &taken : &given_back);
	sem_wait(first == &left_mutex ? &given_back : &taken);
	CALL(pthread_mutex_lock(second)); // deadlocks
}

KEPT void keep_forever()
{
	pthread_mutex_lock(&table_mutex);
	for (;;)
		pause(); // keeps it
}

// Two threads deadlock. A third gets a lock from main and keeps it, and a fourth waits for that.
static void get_stuck()
{
	pthread_mutex_lock(&table_mutex);
	std::thread(take_both, &left_mutex, &right_mutex).detach();
	std::thread(take_both, &right_mutex, &left_mutex).detach();
	std::thread(keep_forever).detach();
	std::thread(keep_forever).detach();
	usleep(100000);
	pthread_mutex_unlock(&table_mutex);
}

static void ask_peer(int delay_us, const std::string &message)
{
	char byte;
	start_peer(delay_us);
	for (int i = 0; i < 20; i++) {
		CALL(write(ends[0], message.data(), message.size())); // writes to the peer
		if (message == "?")
			CALL(read(ends[0], &byte, 1)); // reads the answer
	}
}

static void stay_on_one_cpu()
{
	cpu_set_t one;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof one, &one);
}

// The kernel's own count of the time that this thread waited for a CPU.
static long runnable_ns()
{
	long delay_ns;
	FILE *file = fopen("/proc/thread-self/schedstat", "r");
	if (fscanf(file, "%*d %ld", &delay_ns) != 1)
		abort();
	fclose(file);
	return delay_ns;
}

// Grows while this thread neither runs nor is ready to.
static double blocked_ns()
{
	return (wall_now() - seconds(CLOCK_THREAD_CPUTIME_ID)) * 1e9 - runnable_ns();
}

// Goes on until it has been blocked for long enough, however fast the disk or busy the CPUs.
static void write_file(bool syncs)
{
	static char block[1 << 16];
	int file = open(".", O_TMPFILE | O_WRONLY, 0600);
	double enough_ns = blocked_ns() + 8e7;
	for (double end = wall_now() + 20; wall_now() < end && blocked_ns() < enough_ns;) {
		CALL(pwrite(file, block, sizeof block, 0));
		CALL(syncs ? fsync(file) : usleep(1000)); // syncs
	}
}

static void crowd(int threads)
{
	stay_on_one_cpu();
	in_threads(threads, [](int) {
		// It reads no CPU clock: the kernel would mostly preempt it in that call.
		for (volatile long i = 0; i < 60000000; i++) // crowds
			;
		waited_ns += runnable_ns();
	});
}

// Two threads want a CPU for a quarter of the time.
static void crowd_briefly()
{
	double start = wall_now();
	crowd(2);
	std::this_thread::sleep_for(std::chrono::duration<double>(3 * (wall_now() - start)));
}

static void allocate_beside_idlers()
{
	for (int i = 0; i < 50; i++)
		std::thread(sem_wait, &taken).detach();
	while (cpu_now() < 0.15)
		for (int i = 0; i < 10000; i++) {
			void *volatile block = malloc(9999); // allocates
			free(block);
		}
}

// Its threads block only for the lock, so it tells the time in which they were blocked.
static void hammer()
{
	in_threads(8, [](int role) {
		double before_ns = blocked_ns();
		for (double end = wall_now() + 2; wall_now() < end;) {
			pthread_mutex_lock(&table_mutex);
			if (role % 2)
				sched_yield();
			CALL(pthread_mutex_unlock(&table_mutex)); // hammer unlocks
		}
		waited_ns += blocked_ns() - before_ns;
	});
}

KEPT void hold_briefly()
{
	pthread_mutex_lock(&table_mutex);
	sem_post(&taken);
	while (table_mutex.__data.__lock != 2)
		sched_yield();
	CALL(pthread_mutex_unlock(&table_mutex)); // brisk unlocks
}

// More waits than a recording keeps. With SCHED_FIFO, each turn has exactly one for the lock.
static void take_brisk_turns()
{
	const int turns = 100000;
	stay_on_one_cpu();
	take_turns(
	    turns, [](int) { hold_briefly(); }, look_up);
	tell("turns", turns);
}

static const std::map<std::string, void (*)()> modes = {
    {"two_holders",
     [] {
	     take_turns(
		 50, [](int i) { CALL(i % 2 ? prune() : rebuild()); }, look_up);
	     tell("rebuild", caused[0]);
	     tell("prune", caused[1]);
     }},
    {"compute",
     [] {
	     take_turns(
		 20, [](int) { compute(); }, look_up);
     }},
    {"fetch",
     [] {
	     start_peer(10000), take_turns(
				    20, [](int) { fetch(); }, look_up);
     }},
    {"alone", [] { repeat(1, 60, guarded); }},
    {"guard", [] { repeat(3, 25, guarded); }},
    {"own_guard", [] { repeat(3, 25, wrapped); }},
    {"recursive",
     [] { use_special([](auto *a) { pthread_mutexattr_settype(a, PTHREAD_MUTEX_RECURSIVE); }); }},
    {"inherit",
     [] { use_special([](auto *a) { pthread_mutexattr_setprotocol(a, PTHREAD_PRIO_INHERIT); }); }},
    {"robust",
     [] { use_special([](auto *a) { pthread_mutexattr_setrobust(a, PTHREAD_MUTEX_ROBUST); }); }},
    {"timed",
     [] {
	     take_turns(
		 15, [](int) { hold_timed(); }, [] { ask_timed(9999); });
     }},
    {"timed_out",
     [] {
	     take_turns(
		 15, [](int) { hold_timed(); }, [] { ask_timed(8); });
     }},
    {"shared",
     [] { in_threads(4, [](int role) { repeat(1, 25, [=] { read_or_write(role > 0); }); }); }},
    {"readers",
     [] {
	     for (int i = 0; i < 12; i++)
		     in_threads(3, overlap_readers);
     }},
    {"processes", share_between_processes},
    {"stream",
     [] {
	     take_turns(
		 15, [](int) { hold_stream(); }, print);
     }},
    {"relock",
     [] {
	     for (int i = 0; i < 12; i++)
		     in_threads(
			 2, [](int role) { CALL(role ? await_signal() : signal_and_linger()); });
     }},
    {"bare", [] { repeat(3, 25, use_bare_futex); }},
    {"static", [] { race_to(use_static); }},
    {"once", [] { race_to(use_once); }},
    {"many", use_many},
    {"idle", idle},
    {"stuck", [] { get_stuck(), usleep(400000); }},
    {"stay_stuck", [] { get_stuck(), usleep(100000), tell("pid", getpid()), sleep(60); }},
    {"slow_answer", [] { ask_peer(10000, "?"); }},
    {"slow_reader", [] { ask_peer(10000, std::string(1 << 18, 'x')); }},
    {"small_writes", [] { ask_peer(10000, "xx"); }},
    {"sync", [] { write_file(true); }},
    {"no_sync", [] { write_file(false); }},
    {"crowd", [] { crowd(4); }},
    {"brief_crowd", crowd_briefly},
    {"no_crowd", [] { crowd(1); }},
    {"allocate", allocate_beside_idlers},
    {"hammer", hammer},
    {"brisk", take_brisk_turns},
};

int main(int, char **argv)
{
	sem_init(&taken, 0, 0);
	sem_init(&joined, 0, 0);
	sem_init(&given_back, 0, 0);
	while ((mode = *++argv)) {
		if (fork())
			continue;
		prctl(PR_SET_NAME, mode);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		signal(SIGPIPE, SIG_IGN);
		dup2(open("/dev/null", O_WRONLY), 2);
		modes.at(mode)();
		tell("waited", waited_ns * 1e-9);
		_exit(0);
	}
	while (wait(nullptr) > 0)
		;
}
