"""Records where each job ran and how long it waited, and keeps the incidents about runners."""
