"""The pages for budgets, publishing, payments and hourly pay."""
