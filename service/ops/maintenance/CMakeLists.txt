component(maintenance PUBLIC reports PRIVATE logging)
