"""Abstract subclasses of `Selector`, each shared by a family of methods."""
