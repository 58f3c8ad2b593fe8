component(maintenance PUBLIC legacy reports PRIVATE logging)
