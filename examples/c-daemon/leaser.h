// A leaser that keeps one file for each worker in the current folder.
#ifndef LEASER_H
#define LEASER_H

#include <snowmint.h>

// For one generator at a time.
extern const snowmint_leaser folder_leaser;

#endif
