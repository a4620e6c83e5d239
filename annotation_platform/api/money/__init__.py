"""The routes for budgets, publishing, payments and hourly pay."""
