! The constants of VT.h, for Fortran in fixed or free form. The calls:
!   VTINIT(ierr)                  VTFINI(ierr)
!   VTTRACEON()                   VTTRACEOFF()
!   VTREGISTERTHREAD(index, ierr) VTREGISTERNAMED(name, index, ierr)
!   VTGETTHRANK(index, ierr)      VTGETTHREADID(rank, index, id, ierr)
!   VTCLASSDEF(name, class, ierr) VTFUNCDEF(name, class, state, ierr)
!   VTBEGIN(state, ierr)          VTEND(state, ierr)
!   VTENTER(state, scl, ierr)     VTLEAVE(scl, ierr)
      INTEGER VT_OK, VT_ERR_BADARG, VT_ERR_BADINDEX
      INTEGER VT_ERR_BADSYMBOLID, VT_ERR_NOMEMORY
      INTEGER VT_ERR_NOTINITIALIZED
      INTEGER VT_NOCLASS, VT_NOSCL, VT_ME
      PARAMETER (VT_OK = 0, VT_ERR_BADARG = 1, VT_ERR_BADINDEX = 2)
      PARAMETER (VT_ERR_BADSYMBOLID = 3, VT_ERR_NOMEMORY = 4)
      PARAMETER (VT_ERR_NOTINITIALIZED = 5)
      PARAMETER (VT_NOCLASS = 0, VT_NOSCL = 0, VT_ME = -1)
