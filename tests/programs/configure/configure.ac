AC_INIT([report], [1.0])
AC_PROG_CC
AC_CHECK_LIB([frames], [frames_open], [], [AC_MSG_ERROR([libframes is required])])
AC_OUTPUT
