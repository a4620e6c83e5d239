"""Operations that span several folders."""
