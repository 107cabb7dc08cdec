"""The web server's front end: it does all waiting on callers, so that no thread of Django's does.

Granian parses HTTP. The code here runs on one event loop, and hands Django whole requests.
"""
