// Its second thread prints "ready", waits for the end of its input, and prints the signals that its child blocks.
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void *work(void *unused) {
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF) {
	}
	if (fork() == 0) {
		execlp("grep", "grep", "SigBlk", "/proc/self/status", NULL);
	}
	wait(NULL);
	return unused;
}

int main(void) {
	pthread_t thread;
	return pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL);
}
