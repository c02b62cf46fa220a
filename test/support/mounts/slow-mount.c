/* slow-mount BACKING MOUNT CONTROL DELAY_MS CACHE_SECONDS
 *
 * Mirrors BACKING, read-only, as a far-away file server would: each request is delayed, and a change made in BACKING
 * raises no event under MOUNT. CONTROL is a file laid out as `struct control`, which the tests write and read. */
#define FUSE_USE_VERSION 312
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fuse.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { HANG = -1, INIT_FLAGS_WORD = 3, PARALLEL_DIROPS = 1 << 18 };

static struct control {
  int requests;
  /* An errno, HANG, or 0. */
  volatile int fault;
  /* How many more requests meet it. Negative means all. */
  int times;
  /* It covers the paths that hold this. For a read of data, the path ends in ":read". */
  char part[244];
  /* How many requests are hanging now. */
  int hung;
  int kibibytes_read;
} *control;

static int backing, delay_ms, cache_seconds;

static int arrive(const char *path) {
  __sync_fetch_and_add(&control->requests, 1);
  if (delay_ms) usleep(delay_ms * 1000);
  if (control->fault == HANG && strstr(path, control->part)) {
    __sync_fetch_and_add(&control->hung, 1);
    while (control->fault == HANG && strstr(path, control->part)) usleep(20000);
    __sync_fetch_and_sub(&control->hung, 1);
  }
  if (control->fault <= 0 || !strstr(path, control->part) || control->times == 0) return 0;
  __sync_fetch_and_sub(&control->times, 1);
  return control->fault;
}

#define ARRIVE(path) for (int error = arrive(path); error;) return -error
#define RESULT(call) ((call) < 0 ? -errno : 0)

static const char *below(const char *path) { return path[1] ? path + 1 : "."; }

static int on_getattr(const char *path, struct stat *stat, struct fuse_file_info *file) {
  ARRIVE(path);
  return RESULT(fstatat(backing, below(path), stat, AT_SYMLINK_NOFOLLOW));
}

static int on_readlink(const char *path, char *buffer, size_t size) {
  ARRIVE(path);
  memset(buffer, 0, size);
  return RESULT(readlinkat(backing, below(path), buffer, size - 1));
}

static int on_open(const char *path, struct fuse_file_info *file) {
  ARRIVE(path);
  int descriptor = openat(backing, below(path), O_RDONLY);
  file->fh = descriptor;
  return RESULT(descriptor);
}

static int on_read(const char *path, char *buffer, size_t size, off_t offset, struct fuse_file_info *file) {
  char marked[PATH_MAX];
  snprintf(marked, sizeof marked, "%s:read", path);
  ARRIVE(marked);
  ssize_t count = pread(file->fh, buffer, size, offset);
  if (count > 0) __sync_fetch_and_add(&control->kibibytes_read, (count + 1023) / 1024);
  return count < 0 ? -errno : count;
}

static int on_release(const char *path, struct fuse_file_info *file) { return RESULT(close(file->fh)); }

static int on_opendir(const char *path, struct fuse_file_info *file) { return -arrive(path); }

static int on_readdir(const char *path, void *buffer, fuse_fill_dir_t fill, off_t offset, struct fuse_file_info *file,
                      enum fuse_readdir_flags flags) {
  ARRIVE(path);
  DIR *folder = fdopendir(openat(backing, below(path), O_RDONLY | O_DIRECTORY));
  if (!folder) return -ENOENT;
  for (struct dirent *entry; (entry = readdir(folder));) {
    struct stat stat = {.st_ino = entry->d_ino, .st_mode = DTTOIF(entry->d_type)};
    fill(buffer, entry->d_name, &stat, 0, 0);
  }
  return closedir(folder);
}

static int on_statfs(const char *path, struct statvfs *stat) {
  ARRIVE(path);
  return RESULT(fstatvfs(backing, stat));
}

static void *on_init(struct fuse_conn_info *connection, struct fuse_config *config) {
  connection->want &= ~(FUSE_CAP_READDIRPLUS | FUSE_CAP_READDIRPLUS_AUTO);
  connection->max_background = connection->congestion_threshold = 1024;
  config->use_ino = 1;
  config->attr_timeout = config->entry_timeout = config->negative_timeout = cache_seconds;
  return NULL;
}

/* libfuse 3.14 drops PARALLEL_DIROPS from its first answer, so one hung name would hang its whole folder. */
ssize_t writev(int descriptor, const struct iovec *parts, int count) {
  static int answered;
  if (count == 2 && !answered++) ((unsigned *)parts[1].iov_base)[INIT_FLAGS_WORD] |= PARALLEL_DIROPS;
  return syscall(SYS_writev, descriptor, parts, count);
}

int main(int count, char **given) {
  if (count != 6) return 2;
  backing = open(given[1], O_RDONLY | O_DIRECTORY);
  control = mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, open(given[3], O_RDWR), 0);
  delay_ms = atoi(given[4]);
  cache_seconds = atoi(given[5]);
  struct fuse_operations operations = {.getattr = on_getattr, .open = on_open, .read = on_read, .release = on_release,
                                       .opendir = on_opendir, .readdir = on_readdir, .statfs = on_statfs,
                                       .readlink = on_readlink, .init = on_init};
  char *arguments[] = {given[0], given[2], "-o", "ro,max_threads=1024"};
  return fuse_main(4, arguments, &operations, NULL);
}
