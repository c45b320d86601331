"""What use cases share: the request, what each may reach, and the forms of replies."""
