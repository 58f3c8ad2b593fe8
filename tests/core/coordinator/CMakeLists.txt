suite(coordinator LINK coordinator)
