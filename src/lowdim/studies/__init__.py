"""Questions that take many fits. Each study is one module, and returns a typed result."""
