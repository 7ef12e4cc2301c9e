"""report.html: findings for people, as one page that makes no request."""
