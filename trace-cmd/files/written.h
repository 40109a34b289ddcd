/* What the commands that rewrite trace files say about each file that they have written. */
#pragma once

/* Lists, on stderr, where each CPU's pages went. */
void describe_written_file(const char *path);
