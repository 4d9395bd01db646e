AC_PREREQ([2.69])
AC_INIT([pith], [0.3.0])
AC_CONFIG_SRCDIR([src/record/verify.c])
AC_CONFIG_AUX_DIR([.aux])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

m4_ifndef([PKG_PROG_PKG_CONFIG],
	[m4_fatal([pkg-config is missing; install it, and run autoreconf -i again])])

AC_ARG_ENABLE([werror],
	[AS_HELP_STRING([--enable-werror], [make every warning an error])])
AC_ARG_ENABLE([sanitizers],
	[AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AC_ARG_WITH([zsh-completion-dir],
	[AS_HELP_STRING([--with-zsh-completion-dir=DIR],
		[where to install the completion for zsh])])
AC_ARG_VAR([LIBCURL_NAME], [the name under which libcurl is loaded at run time])
AC_ARG_VAR([PYTHON], [Python 3.10 or later with PyNaCl and pytest, for the tests])

# The compiler

own_cflags=${CFLAGS+yes}
AS_IF([test "$enable_sanitizers" = yes], [: "${CFLAGS=-g -O1}"])
AC_PROG_CC
AC_SYS_LARGEFILE

dnl PITH_TRY_FLAGS(VARIABLE, FLAGS, [IF-NOT]) adds FLAGS if a program builds with them.
AC_DEFUN([PITH_TRY_FLAGS], [
	AC_MSG_CHECKING([whether $CC takes $2])
	saved_cflags=$CFLAGS
	CFLAGS="$CFLAGS -Werror $2"
	AC_LINK_IFELSE([AC_LANG_SOURCE([int main(void) { return 0; }])],
		[works=yes], [works=no])
	CFLAGS=$saved_cflags
	AC_MSG_RESULT([$works])
	AS_IF([test $works = yes], [$1="$$1 $2"], [$3])])

PITH_CFLAGS="-std=c11 -pthread"
for flag in -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes \
    -Wmissing-prototypes -Wformat=2 -Wvla -Wwrite-strings -Wundef; do
	PITH_TRY_FLAGS([PITH_CFLAGS], [$flag])
done
AS_IF([test "$enable_werror" = yes], [PITH_CFLAGS="$PITH_CFLAGS -Werror"])

# Whoever sets CFLAGS decides on link-time optimisation too.
LTO_FLAGS= SANITIZED=
AS_IF([test "$enable_sanitizers" = yes], [
	SANITIZED=1
	PITH_TRY_FLAGS([PITH_CFLAGS],
		[-fsanitize=address,undefined -fno-sanitize-recover=all],
		[AC_MSG_ERROR([$CC has no sanitizers; drop --enable-sanitizers])])
	PITH_TRY_FLAGS([PITH_CFLAGS], [-fno-omit-frame-pointer])
], [test "$own_cflags" != yes], [
	PITH_TRY_FLAGS([LTO_FLAGS], [-flto=auto],
		[PITH_TRY_FLAGS([LTO_FLAGS], [-flto])])
])
AC_SUBST([PITH_CFLAGS])
AC_SUBST([LTO_FLAGS])
AC_SUBST([SANITIZED])

# Libraries

PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing; install it])])

missing=
dnl PITH_NEED(PREFIX, MODULE, DEBIAN-PACKAGE) notes what is missing, and goes on.
AC_DEFUN([PITH_NEED], [PKG_CHECK_MODULES([$1], [$2], [], [missing="$missing
  $2 (on Debian and Ubuntu: $3)"])])

PITH_NEED([SODIUM], [libsodium], [libsodium-dev])
PITH_NEED([JANSSON], [jansson >= 2.11], [libjansson-dev])
# LMDB's own 0.9 releases install no lmdb.pc.
PKG_CHECK_MODULES([LMDB], [lmdb], [], [LMDB_LIBS=
	AC_CHECK_HEADER([lmdb.h],
		[AC_CHECK_LIB([lmdb], [mdb_env_open], [LMDB_LIBS=-llmdb], [], [-pthread])])
	AS_IF([test -z "$LMDB_LIBS"], [missing="$missing
  lmdb (on Debian and Ubuntu: liblmdb-dev)"])])
PITH_NEED([ZSTD], [libzstd], [libzstd-dev])
PITH_NEED([NETTLE], [nettle], [nettle-dev])
PITH_NEED([EXPAT], [expat], [libexpat1-dev])
PITH_NEED([UTF8PROC], [libutf8proc], [libutf8proc-dev])
PITH_NEED([ZLIB], [zlib], [zlib1g-dev])
# Of these two only the headers are used: xxHash is inlined, and libcurl is
# loaded when a transfer needs it.
PITH_NEED([XXHASH], [libxxhash >= 0.8], [libxxhash-dev])
PITH_NEED([CURL], [libcurl >= 7.68], [libcurl4-openssl-dev])
AS_IF([test -n "$missing"],
	[AC_MSG_ERROR([install these libraries, with their headers:$missing])])

# GNU libiconv renames its functions in the header, so a search by name fails.
AC_MSG_CHECKING([for iconv])
for iconv_libs in '' -liconv none; do
	AS_IF([test "$iconv_libs" = none], [AC_MSG_ERROR([install libiconv])])
	saved_libs=$LIBS LIBS="$iconv_libs $LIBS"
	AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <iconv.h>], [iconv_open("", "");])],
		[break], [LIBS=$saved_libs])
done
AC_MSG_RESULT([${iconv_libs:-in libc}])

AC_SEARCH_LIBS([dlopen], [dl], [], [AC_MSG_ERROR([this system has no dlopen])])
AS_IF([test -z "$LIBCURL_NAME"], [AS_CASE([$host_os],
	[darwin*], [LIBCURL_NAME=libcurl.4.dylib],
	[cygwin*], [LIBCURL_NAME=cygcurl-4.dll],
	[openbsd*], [LIBCURL_NAME=libcurl.so],
	[LIBCURL_NAME=libcurl.so.4])])
AC_DEFINE_UNQUOTED([LIBCURL_NAME], ["$LIBCURL_NAME"])

# Debian's zsh looks in site-functions under /usr/local, but not under /usr.
AS_IF([test -n "$with_zsh_completion_dir"], [zshdir=$with_zsh_completion_dir],
	[test "${prefix%/}" = /usr && test -f /etc/debian_version],
	[zshdir='${datadir}/zsh/vendor-completions'],
	[zshdir='${datadir}/zsh/site-functions'])
AC_SUBST([zshdir])

# Tests

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test $have_cmocka = yes])

dnl PITH_FIND_PYTHON(MODULES).  The first python3 in PATH is often a private
dnl one, which does not see the system's packages.
AC_DEFUN([PITH_FIND_PYTHON], [AC_PATH_PROGS_FEATURE_CHECK([PYTHON], [python3],
	[AS_IF(["$ac_path_PYTHON" -c 'import sys, $1
sys.exit(sys.version_info < (3, 10))' 2>/dev/null],
		[ac_cv_path_PYTHON=$ac_path_PYTHON ac_path_PYTHON_found=:])],
	[:], [$PATH$PATH_SEPARATOR/usr/bin])])

AC_MSG_CHECKING([for a Python with PyNaCl])
PITH_FIND_PYTHON([nacl, pytest])
AS_IF([test -z "$ac_cv_path_PYTHON"], [PITH_FIND_PYTHON([nacl])])
AC_MSG_RESULT([${ac_cv_path_PYTHON:-none}])
PYTHON=${ac_cv_path_PYTHON:-python3}

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_MSG_NOTICE([pith loads $LIBCURL_NAME at run time; a package must depend on it by hand])
