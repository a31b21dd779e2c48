"""One thin handler per Lambda function, with what only it needs."""
