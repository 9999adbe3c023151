"""Questions that take many fits. Each study is one module, and returns tables and exhibits."""
