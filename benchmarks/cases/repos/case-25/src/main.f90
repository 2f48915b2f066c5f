program flood
  call mpi_init(ierr)
  call load_rainfall(state)
  do step = 1, last_step
    call advance(state)
    call exchange_edges(state)  ! needs every rank
  end do
  call write_depths(state)      ! the only output
  call mpi_finalize(ierr)
end program
