"""Takes jobs from the server, supervises their processes and delivers the outcomes."""
