/* glibc 2.26 merged this header into locale.h. */
#include <locale.h>
