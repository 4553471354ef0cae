/* Looking for a file as a shell looks for a command. */
#pragma once

/* The first file of that name, in directories that are listed as in PATH, that allows `access_mode` (R_OK, X_OK). NULL
 * if there is none, or if the name has a slash. */
char *path_search(const char *directories, const char *name, int access_mode);
