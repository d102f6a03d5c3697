"""One module or subpackage for each LMS, whose attribute `ADAPTER` is an `LmsAdapter`."""
