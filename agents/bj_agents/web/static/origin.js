// Tells the server the origin of its own pages, which a proxy may hide from it. See guard.py.

document.cookie = `bj-origin-${location.port}=${location.origin}; SameSite=Strict`;
