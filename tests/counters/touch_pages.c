/* touch_pages N: causes N page faults in each of itself, a thread and a child. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void *touch(void *count)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t size = *(size_t *)count * page + 1;
    volatile char *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        abort();
    madvise((void *)memory, size, MADV_NOHUGEPAGE);
    for (size_t offset = page; offset < size; offset += page)
        memory[offset] = 1;
    return NULL;
}

int main(int count, char **arguments)
{
    size_t pages = count > 1 ? strtoul(arguments[1], NULL, 10) : 0;
    pid_t child = fork();
    if (child == 0) {
        touch(&pages);
        return 0;
    }
    pthread_t thread;
    if (child < 0 || pthread_create(&thread, NULL, touch, &pages) != 0)
        return 1;
    touch(&pages);
    pthread_join(thread, NULL);
    return waitpid(child, NULL, 0) != child;
}
